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

// Passes the collections and samples of a trace or a watch log to the sink. Throws Error.
MemoryOrigin read_memory_events(InputFile& input, MemoryQuery query, StackTable& stacks, MemorySink& sink);

// Warns of the share of frames that have no name, and says why.
void warn_of_unnamed_frames(const MemoryAnswer& answer, Warnings& warnings);

// Both throw Error.
MemoryAnswer explain_memory(std::span<const Input::File> files, MemoryQuery query, TimeWindow window,
                            StackTable& stacks, const CaptureContext& context);
// If `prompt` is not null, it receives each collection as it happens.
MemoryAnswer explain_memory(Target& target, MemoryQuery query, TimeWindow window, StackTable& stacks,
                            MemorySink* prompt, const CaptureContext& context);
// Whether explain_memory() would read the target's own heap profile instead of tracing it.
bool uses_heap_profile(const Target& target, MemoryQuery query);

}  // namespace longpole
