#pragma once

#include "capture/input.h"
#include "capture/memory_query.h"

namespace longpole {

// Reads the collections of a Go trace, live or saved. Throws Error.
MemoryOrigin read_go_collections(Input& input, StackTable& stacks, MemorySinks sinks);

}  // namespace longpole
