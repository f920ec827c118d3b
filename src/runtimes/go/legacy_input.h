#pragma once

#include "model/trace_extent.h"
#include "recording/input.h"
#include "runtimes/go/order/sequencer.h"

namespace longpole::go {

// Loads a trace from before Go 1.22 whole, and shows it to the sequencer as one generation. Throws Error.
TraceExtent feed_legacy_trace(Input& input, Sequencer& sequencer);

}  // namespace longpole::go
