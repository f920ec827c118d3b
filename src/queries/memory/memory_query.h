// Picks the way to read each kind of source for `memory` and `watch`.
#pragma once

#include <span>

#include "analysis/memory/memory_ranking.h"
#include "model/memory_query.h"
#include "queries/sources/folders.h"
#include "queries/sources/input_file.h"
#include "runtimes/source_options.h"

namespace longpole {

struct MemoryAnswer {
  MemoryReport report;
  MemoryOrigin origin;
};

// Shows the collections and samples of a trace or a watch log to the sink. Throws Error.
MemoryOrigin read_memory_events(InputFile& input, MemoryQuery query, StackTable& stacks, MemorySink& sink);

// Says which frames have no name, and why.
void warn_of_unnamed_frames(const MemoryAnswer& answer, Warnings& warnings);

// Both throw Error.
MemoryAnswer explain_memory(std::span<const Input::File> files, MemoryQuery query, TimeWindow window,
                            StackTable& stacks, const CaptureContext& context);
// `prompt`, if not null, hears of the collections as they happen.
MemoryAnswer explain_memory(Target& target, MemoryQuery query, TimeWindow window, StackTable& stacks,
                            MemorySink* prompt, const CaptureContext& context);
// Whether that would read the target's own heap profile, and not trace it.
bool uses_heap_profile(const Target& target, MemoryQuery query);

}  // namespace longpole
