#pragma once

#include "capture/input.h"
#include "model/trace_info.h"
#include "runtimes/go/trace_pass.h"

namespace longpole {

// Loads a trace from before Go 1.22 whole, and shows it to the pass as one generation. Throws Error.
TraceExtent read_legacy_go_trace(Input& input, go::TracePass& pass);

}  // namespace longpole
