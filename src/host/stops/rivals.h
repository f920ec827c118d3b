// Finds the command that had a process's CPUs, from the CPU time of all the processes that can be seen.
#pragma once

#include <sched.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "base/time.h"
#include "host/process.h"

namespace longpole {

// The CPU time that one other process had, on CPUs that the service may use.
struct CpuUse {
  std::string command;
  std::int64_t ticks = 0;
  // Its nice value less the service's. Zero where the kernel does not compare the two.
  std::int64_t nicer_by = 0;
};

// The command that did most to keep the service waiting, with its ticks. Empty if none did half.
// `busy_ticks` is what all others used, those that cannot be seen too.
CpuUse leading_rival(std::span<const CpuUse> uses, std::int64_t busy_ticks);

class Rivals {
 public:
  explicit Rivals(const Process& process) : process_(process) {}

  // On a host with many processes a scan is costly, and so is due less often. It is also due now and then
  // with no waits to explain, so that the next one has a recent one to be compared with.
  [[nodiscard]] bool is_due(Nanos now, bool has_waits) const;
  void scan(Nanos now, const cpu_set_t& cpus);
  // The leading rival between the last two scans, if it can explain such a wait.
  [[nodiscard]] std::string behind(Nanos wait) const { return 2 * leader_time_ >= wait ? leader_ : ""; }

 private:
  const Process& process_;
  std::map<ProcessId, std::int64_t> ticks_;
  std::int64_t busy_ticks_ = 0;
  Nanos scanned_at_ = 0;
  Nanos cost_ = 0;
  std::string leader_;
  Nanos leader_time_ = 0;
};

}  // namespace longpole
