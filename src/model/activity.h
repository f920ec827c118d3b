// What every goroutine or thread did, whether for a request or not.
#pragma once

#include <cstdint>

#include "base/time.h"
#include "model/path.h"

namespace longpole {

// A goroutine or thread in one state. Each actor's activities come in time order, and do not overlap.
struct Activity {
  ActorId actor{};
  Nanos start = 0;
  Nanos end = 0;
  Kind kind = Kind::other;
  // Go's running time has no stack of its own, so it takes that of the event that ended it.
  StackId stack{};
  ActorId waker{};        // For a wait for a CPU: who created the actor or woke it, if anyone did.
  bool is_whole = false;  // The trace has both its ends, so it counts in blocking profiles.
  WaitOn wait_on = WaitOn::unknown;

  [[nodiscard]] Nanos duration() const { return end - start; }
};

struct CpuSample {
  ActorId actor{};
  Nanos time = 0;
  Nanos weight = 0;
  StackId stack{};
  bool is_running = false;  // It falls in running time, and not in a system call or the scheduler.
};

class ActivitySink {
 public:
  ActivitySink() = default;
  ActivitySink(const ActivitySink&) = delete;
  ActivitySink& operator=(const ActivitySink&) = delete;
  virtual ~ActivitySink() = default;

  // Asked once for each kind, before any activity.
  [[nodiscard]] virtual bool wants(Kind /*kind*/) const { return true; }
  // True if the sink needs neither activities nor CpuSample::is_running, which may save most of the work.
  [[nodiscard]] virtual bool wants_only_samples() const { return false; }
  virtual void on_activity(const Activity& activity) = 0;
  virtual void on_sample(const CpuSample& /*sample*/) {}
};

}  // namespace longpole
