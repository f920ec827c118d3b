#pragma once

#include "model/trace_info.h"
#include "runtimes/go/events/trace_counts.h"

namespace longpole::go {

// What `info` says about a Go trace.
TraceInfo describe_trace(const TraceExtent& extent, const TraceCounts& counts);

}  // namespace longpole::go
