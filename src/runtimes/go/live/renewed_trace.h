// A Go service's live trace of any length, asked for in captures that each end by themselves.
#pragma once

#include <memory>

#include "runtimes/go/live/trace_stream.h"
#include "runtimes/go/order/capture_joiner.h"

namespace longpole {

// Reading throws Error if the first capture cannot be started. A later failure ends the trace, with a
// warning.
std::unique_ptr<ByteSource> open_renewed_go_trace(const GoEndpoint& endpoint, const GoTraceRequest& request,
                                                  const StopFlag& stop, Warnings& warnings,
                                                  Nanos longest_capture = go::kLongestCapture);

}  // namespace longpole
