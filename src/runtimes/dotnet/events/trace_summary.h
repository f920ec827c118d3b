#pragma once

#include "model/trace_info.h"
#include "runtimes/dotnet/events/trace_counts.h"

namespace longpole::dotnet {

// What `info` says about a .nettrace.
TraceInfo describe_trace(const TraceCounts& counts);

}  // namespace longpole::dotnet
