// Ranks the code behind a heap profile's bytes: allocated, in use, and grown.
#pragma once

#include <optional>

#include "analysis/memory/memory_report.h"
#include "base/warnings.h"
#include "model/heap_profile.h"

namespace longpole {

// What was allocated and what grew between two profiles of one process, and what is in use in the later.
// Empty if counts went back, which means a restart.
std::optional<HeapProfile> heap_difference(const HeapProfile& earlier, const HeapProfile& later,
                                           Nanos window);

// `retained` is what grew beyond sampling noise if that is asked for and known, and else what is in use.
MemoryReport rank_heap_profile(const HeapProfile& profile, bool wants_growth, const StackTable& stacks,
                               Warnings& warnings);

}  // namespace longpole
