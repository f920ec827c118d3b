// Turns allocation sampling on and off: as the budget allows, and early when memory starts to rise or other
// code starts to allocate.
#pragma once

#include <cstdint>

#include "host/memory/rise_detector.h"
#include "runtimes/dotnet/live/sampling_budget.h"
#include "runtimes/dotnet/live/sessions/session_set.h"

namespace longpole::dotnet {

class AllocationSampler {
 public:
  struct Signs {
    std::uint64_t heap_bytes = 0;  // After the latest collection.
    bool has_mix_changed = false;
  };

  // Unless it `is_regular`, it samples only while memory rises.
  AllocationSampler(SessionSet& sessions, bool is_regular) : sessions_(sessions), is_regular_(is_regular) {}

  // Call it at least ten times a second.
  void steer(const Signs& signs);
  void on_sample(std::size_t frames) { budget_.on_sample(frames); }
  void on_ended(const SessionSet::Ended& ended);
  // Starts nothing more.
  void retire();

  // When steer() next has something to do that no event will announce.
  [[nodiscard]] Nanos next_due() const;
  // A rundown would delay the end of a timed burst.
  [[nodiscard]] bool allows_rundown() const {
    return !sessions_.is_running(reset_) && (burst_ == SessionId::none || is_unbroken_);
  }
  [[nodiscard]] const SamplingBudget& budget() const { return budget_; }

 private:
  // The runtime takes one command at a time, and stopping a session keeps it busy.
  [[nodiscard]] bool is_runtime_busy() const {
    return sessions_.is_in_rundown() || sessions_.is_running(reset_);
  }
  void start(Nanos now);
  void mark_end(Nanos time_on);

  SessionSet& sessions_;
  bool is_regular_;
  SamplingBudget budget_;
  RiseDetector rss_;
  RiseDetector heap_;
  SessionId burst_{};
  SessionId reset_{};
  bool is_unbroken_ = false;
  bool is_ending_ = false;
  bool is_retired_ = false;
  Nanos rose_at_ = -kForever;
  Nanos next_look_ = 0;
};

}  // namespace longpole::dotnet
