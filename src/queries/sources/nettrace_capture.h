// Drives a .nettrace file, or pipe, through the passes that answer each command.
#pragma once

#include <functional>
#include <string>

#include "model/listed_event.h"
#include "model/memory.h"
#include "model/nettrace_info.h"
#include "queries/sources/input.h"
#include "runtimes/dotnet/memory/memory_pass.h"

namespace longpole {

// All throw Error if not even the header can be read.
NettraceInfo summarize_nettrace(Input& input);

void list_nettrace_events(Input& input, const EventFilter& filter, StackTable& stacks,
                          const std::function<void(const ListedEvent&)>& on_event);

MemoryOrigin read_nettrace_memory(Input& input, dotnet::MemoryPass::Options options, StackTable& stacks,
                                  MemorySink& sink);

}  // namespace longpole
