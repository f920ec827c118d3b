#pragma once

#include "model/activity.h"
#include "model/trace_info.h"
#include "queries/sources/input.h"

namespace longpole {

// Reads a trace of either runtime. For .NET, the duration returned is that of the sampling. Throws Error.
TraceExtent read_activity(Input& input, StackTable& stacks, ActivitySink& sink);

}  // namespace longpole
