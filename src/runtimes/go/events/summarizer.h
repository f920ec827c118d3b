// The pass that counts what is in a trace.
#pragma once

#include <memory>

#include "base/warnings.h"
#include "model/trace_info.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole::go {

// When the pass finishes, all of `info` but its extent is filled in.
std::unique_ptr<TracePass> summarize(TraceInfo& info, Warnings& warnings);

}  // namespace longpole::go
