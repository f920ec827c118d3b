// Picks the one thing that an answer about memory opens on.
#pragma once

#include "analysis/memory/memory_report.h"

namespace longpole {

MemoryFinding choose_memory_finding(const MemoryReport& report, const StackTable& stacks);

// Whether the collector runs far more than it would with more memory to use.
bool is_fighting_limit(const MemoryReport& report);

// Whether more were loaded than a service that is still warming up would.
bool is_loading_assemblies(const RuntimeCounts& counts);

// The bytes that were alive at the latest collection. Zero if there was none.
std::uint64_t live_heap_of(const MemoryReport& report);

}  // namespace longpole
