// Ranks the code behind a heap profile's bytes: allocated, in use, and grown.
#pragma once

#include <optional>

#include "analysis/memory/memory_report.h"
#include "base/warnings.h"
#include "model/heap_profile.h"

namespace longpole {

// `retained` is what grew beyond sampling noise if that is asked for and known, and else what is in use.
MemoryReport rank_heap_profile(const HeapProfile& profile, bool wants_growth, const StackTable& stacks,
                               Warnings& warnings);

// The same, with what was seen of the running service meanwhile.
MemoryReport rank_heap_observation(const HeapObservation& observed, bool wants_growth,
                                   const StackTable& stacks, Warnings& warnings);

}  // namespace longpole
