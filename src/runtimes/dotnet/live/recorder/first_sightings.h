// A slow request may never come again, so the recorder samples it while it lasts: with the kernel's sampler
// if the process's use of CPU surges, and with the runtime's if a request holds a thread without that.
#pragma once

#include "runtimes/dotnet/live/recorder/cpu_surges.h"
#include "runtimes/dotnet/live/requests/flow_tracing.h"
#include "runtimes/dotnet/live/requests/thread_watch.h"

namespace longpole::dotnet {

class FirstSightings {
 public:
  // A request that holds a thread for this long is sampled.
  static constexpr Nanos kLongHold = 30 * kMillisecond;
  // Of one core, over time.
  static constexpr double kMostShare = 0.01;

  FirstSightings(SessionSet& sessions, FlowTracing& flows, ThreadWatch& threads, Warnings& warnings)
      : sessions_(sessions), flows_(flows), threads_(threads), warnings_(warnings) {}

  // `is_wanted` is false at the levels that take no samples, or take them all the time.
  void steer(bool is_wanted, bool has_held_thread);

 private:
  // In CPU time. Unused allowance is saved up to this, which a burst may then spend at once.
  static constexpr Nanos kMostCredit = 200 * kMillisecond;

  void settle_credit(bool is_wanted);

  SessionSet& sessions_;
  FlowTracing& flows_;
  ThreadWatch& threads_;
  Warnings& warnings_;
  CpuSurges surges_;
  Nanos surged_at_ = 0;
  Nanos credit_ = kMostCredit;
  Nanos settled_at_ = 0;
  Nanos spent_ = 0;
};

}  // namespace longpole::dotnet
