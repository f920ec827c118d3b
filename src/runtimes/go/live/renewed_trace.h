// A Go service's live trace of any length, asked for in captures that each end by themselves.
#pragma once

#include <memory>

#include "runtimes/go/live/trace_stream.h"
#include "runtimes/go/order/capture_joiner.h"

namespace longpole::go {

// Reading throws Error if the first capture cannot be started. A later failure ends the trace early.
std::unique_ptr<ByteSource> open_renewed_trace(const PprofEndpoint& endpoint, const TraceRequest& request,
                                               const StopFlag& stop, Warnings& warnings,
                                               Nanos longest_capture = kLongestCapture);

}  // namespace longpole::go
