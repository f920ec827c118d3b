// Ranks the code behind a heap profile's bytes: allocated, in use, and grown.
#pragma once

#include <span>

#include "analysis/memory/memory_report.h"
#include "base/warnings.h"
#include "model/heap_profile.h"

namespace longpole {

// The report's `retained` lists what grew beyond sampling noise, if growth is wanted and known. Otherwise
// it lists what is in use.
MemoryReport rank_heap_profile(const HeapProfile& profile, bool wants_growth, StackTable& stacks,
                               Warnings& warnings);

// Like rank_heap_profile(), but adds what was seen of the running service meanwhile.
MemoryReport rank_heap_observation(const HeapProfile& profile, const ProcessEvidence& process,
                                   bool wants_growth, StackTable& stacks, Warnings& warnings);

// For dumps with no profile beside them, oldest first.
MemoryReport rank_goroutine_dumps(std::span<const GoroutineDump> dumps, const RuntimeTraits& runtime,
                                  StackTable& stacks);

}  // namespace longpole
