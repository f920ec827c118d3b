// The pass that finds a trace's garbage collections, each with the stack that started it.
#pragma once

#include <memory>
#include <optional>

#include "base/warnings.h"
#include "model/memory.h"
#include "runtimes/go/order/trace_pass.h"

namespace longpole::go {

// `assumed_start` stands in for the wall clock that traces before Go 1.25 lack.
std::unique_ptr<TracePass> find_collections(StackTable& stacks, MemorySink& sink,
                                            std::optional<WallTime> assumed_start, Warnings& warnings);

}  // namespace longpole::go
