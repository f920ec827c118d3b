// Finds who starts goroutines. Only a dump that stops the world says so, and a moment of trace does too.
#pragma once

#include <memory>

#include "base/warnings.h"
#include "model/footprint/process_evidence.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole::go {

// At the trace's end, each group of `dump` gets the stack that started most of its like in the trace. If a
// library did, from a goroutine of its own, that is the stack of the user's code that led to it.
std::unique_ptr<TracePass> find_creators(GoroutineDump& dump, Warnings& warnings);

}  // namespace longpole::go
