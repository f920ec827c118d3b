#pragma once

#include "model/memory_query.h"
#include "queries/sources/input.h"

namespace longpole {

// Reads the collections of a Go trace, live or saved. Throws Error.
MemoryOrigin read_go_collections(Input& input, StackTable& stacks, MemorySinks sinks);

}  // namespace longpole
