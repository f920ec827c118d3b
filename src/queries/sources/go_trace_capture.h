#pragma once

#include "model/trace_info.h"
#include "queries/sources/input.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole {

// Drives the whole input through the pass, and finishes both. Throws Error if the input is not a Go trace,
// or has no generation that can be read.
TraceExtent read_go_trace(Input& input, go::TracePass& pass);

}  // namespace longpole
