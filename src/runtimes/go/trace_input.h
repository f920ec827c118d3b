#pragma once

#include "model/trace_extent.h"
#include "recording/input.h"
#include "runtimes/go/order/sequencer.h"

namespace longpole::go {

inline constexpr const char* kHowToGetATrace =
    "Let longpole fetch one: longpole latency HOST:6060 --save app.trace\n"
    "Or save one unchanged: curl -o app.trace 'http://HOST:6060/debug/pprof/trace?seconds=10'";

// Drives a whole Go trace through the sequencer, and finishes both. Throws Error if no generation can be
// read.
TraceExtent feed_trace(Input& input, Sequencer& sequencer);

}  // namespace longpole::go
