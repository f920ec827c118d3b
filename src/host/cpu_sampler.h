// Samples the stacks of another process's threads while they run, through perf_event_open. The kernel follows
// frame pointers, so the process is never stopped.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/time.h"
#include "host/frame_repair.h"
#include "host/perf_event.h"
#include "host/process.h"

namespace longpole {

struct KernelSample {
  ThreadId thread{};                     // As the process itself knows it.
  Nanos time = 0;                        // On the monotonic clock.
  std::span<const std::uint64_t> stack;  // Innermost first.
};

class CpuSampler {
 public:
  // Takes a sample for each `period` of a thread's CPU time.
  CpuSampler(ProcessId process, Nanos period);

  // Returns zero, or the errno with which the kernel refused. Sampling ends with the thread, or with this
  // object.
  int follow(const Process& thread);
  // Gives the samples since the last call. Those that did not fit in a thread's buffer are lost.
  void drain(const std::function<void(const KernelSample&)>& on_sample);

 private:
  struct Followed {
    ThreadId thread{};
    PerfEvent event;
  };

  Nanos period_;
  FrameRepair repair_;
  std::vector<Followed> followed_;
};

}  // namespace longpole
