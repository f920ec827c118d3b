#pragma once

#include "model/trace_info.h"
#include "queries/sources/input.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole {

// Loads a trace from before Go 1.22 whole, and shows it to the pass as one generation. Throws Error.
TraceExtent read_legacy_go_trace(Input& input, go::TracePass& pass);

}  // namespace longpole
