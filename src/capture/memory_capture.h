// Picks the way to read each kind of source for `memory` and `watch`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/memory_ranking.h"
#include "capture/memory_query.h"
#include "capture/source_options.h"

namespace longpole {

struct MemoryAnswer {
  MemoryReport report;
  MemoryOrigin origin;
};

// The files in any folders among `sources`, in order of name, and the other sources as they are.
std::vector<std::string> expand_folders(std::span<const std::string> sources);

// Ranks one live target, or any number of files pooled. `prompt`, if not null, hears of a live target's
// collections as they happen. Throws Error.
MemoryAnswer explain_memory(std::span<const SourceOptions> sources, MemoryQuery query, TimeWindow window,
                            StackTable& stacks, MemorySink* prompt, const CaptureContext& context);

}  // namespace longpole
