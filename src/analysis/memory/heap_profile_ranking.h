// Ranks the code behind a heap profile's bytes: allocated, in use, and grown.
#pragma once

#include <optional>

#include "analysis/memory/memory_report.h"
#include "base/warnings.h"
#include "model/heap_profile.h"

namespace longpole {

// The report's `retained` lists what grew beyond sampling noise, if growth is wanted and known. Otherwise
// it lists what is in use.
MemoryReport rank_heap_profile(const HeapProfile& profile, bool wants_growth, const StackTable& stacks,
                               Warnings& warnings);

// Like rank_heap_profile(), but adds the heap sizes and collections seen in the running service meanwhile.
MemoryReport rank_heap_observation(const HeapObservation& observed, bool wants_growth,
                                   const StackTable& stacks, Warnings& warnings);

}  // namespace longpole
