// The pass that counts what is in a trace.
#pragma once

#include <memory>

#include "base/warnings.h"
#include "runtimes/go/events/trace_counts.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole::go {

// When the pass finishes, `info` is filled in.
std::unique_ptr<TracePass> summarize(TraceCounts& info, Warnings& warnings);

}  // namespace longpole::go
