// Adds to a live stream what only the host knows of a process's threads: which of them wait for sockets, and,
// once asked, where they use CPU.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/warnings.h"
#include "host/cpu_sampler.h"
#include "runtimes/dotnet/live/sessions/session_merger.h"

namespace longpole::dotnet {

class ThreadWatch {
 public:
  ThreadWatch(const Process& process, SessionMerger& merger, bool may_use_perf)
      : process_(process), merger_(merger), may_use_perf_(may_use_perf) {}

  // Call it before each release of the merger's events.
  void poll();

  // Returns whether the kernel allows it. Once it has refused, it is not asked again.
  bool start_sampling(Nanos period);
  void stop_sampling();
  [[nodiscard]] bool is_sampling() const { return sampler_.has_value(); }
  // Says why sampling was refused, if it was and that has not been said yet.
  void warn_of_refusal(Warnings& warnings);

 private:
  // Returns the last error with which the kernel refused to sample a thread, unless it allowed any.
  int look_for_threads();

  void charge_for_switches();

  const Process& process_;
  SessionMerger& merger_;
  bool may_use_perf_;
  std::map<std::string, std::optional<std::uint64_t>>
      known_;  // With a sampled thread's turns on a CPU so far.
  Nanos next_look_ = 0;
  std::optional<CpuSampler> sampler_;
  Nanos period_ = 0;
  std::string refusal_;
  bool has_warned_ = false;
};

}  // namespace longpole::dotnet
