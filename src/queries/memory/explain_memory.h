// Picks the way to read each kind of source for `memory` and `watch`.
#pragma once

#include <span>

#include "analysis/memory/memory_ranking.h"
#include "model/memory_query.h"
#include "queries/sources/folders.h"
#include "queries/sources/input.h"
#include "queries/sources/source_options.h"

namespace longpole {

struct MemoryAnswer {
  MemoryReport report;
  MemoryOrigin origin;
};

// Shows the collections and samples of a trace or a watch log to the sinks. Throws Error.
MemoryOrigin read_memory_events(Input& input, MemoryQuery query, StackTable& stacks, MemorySinks sinks);

// Ranks one live target, or any number of files pooled. `prompt`, if not null, hears of a live target's
// collections as they happen. Throws Error.
MemoryAnswer explain_memory(std::span<const SourceOptions> sources, MemoryQuery query, TimeWindow window,
                            StackTable& stacks, MemorySink* prompt, const CaptureContext& context);

}  // namespace longpole
