// A Go service's live trace. One thread does nothing but read it, and hangs up rather than fall behind.
#pragma once

#include <memory>

#include "base/stop_flag.h"
#include "base/warnings.h"
#include "sources/byte_source.h"
#include "sources/go_endpoint.h"

namespace longpole {

struct GoTraceRequest {
  Nanos duration = 0;
  // The trace holds CPU samples only while the profiler runs.
  bool with_cpu_profiler = false;
};

// Connects in the background. next() throws Error if the trace cannot be started. Tracing in the target
// stops when `stop` is raised or the source is destroyed.
std::unique_ptr<ByteSource> stream_go_trace(const GoEndpoint& endpoint, GoTraceRequest request,
                                            const StopFlag& stop, Warnings& warnings);

}  // namespace longpole
