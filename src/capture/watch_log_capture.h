#pragma once

#include "capture/input.h"
#include "model/memory.h"

namespace longpole {

// Replays a watch log. Throws Error if it has no line that can be read.
MemoryOrigin read_watch_log(Input& input, bool with_allocations, StackTable& stacks, MemorySink& sink);

}  // namespace longpole
