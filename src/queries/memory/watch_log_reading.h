#pragma once

#include "model/memory.h"
#include "model/watch_log_info.h"
#include "recording/input.h"

namespace longpole {

// Both throw Error if the log has no line that can be read.
MemoryOrigin read_watch_log(Input& input, bool with_allocations, StackTable& stacks, MemorySink& sink);
WatchLogInfo summarize_watch_log(Input& input);

}  // namespace longpole
