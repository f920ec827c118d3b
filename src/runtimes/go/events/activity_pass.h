// The pass that reports each state of each goroutine, and the CPU samples.
#pragma once

#include <memory>

#include "base/warnings.h"
#include "model/activity.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole::go {

// A trace does not give the profiler's rate. This is the one that runtime/pprof sets.
inline constexpr Nanos kCpuSamplePeriod = 10 * kMillisecond;

std::unique_ptr<TracePass> trace_activity(StackTable& stacks, ActivitySink& sink, Warnings& warnings);

}  // namespace longpole::go
