// Finds the managed heap among a process's mappings. The runtime reports the heap's size only at a
// collection, and a service can go minutes without one.
#pragma once

#include <span>
#include <vector>

#include "host/memory/mappings.h"
#include "host/memory/memory_monitor.h"

namespace longpole::dotnet {

// The committed parts of the range that the collector reserves for its regions, from .NET 7 on. Empty if it
// is not found.
std::vector<Mapping> heap_mappings_in(std::span<const Mapping> mappings);

// Reads the sizes of the heap and of the threads' stacks.
MemoryGauge memory_gauge_of(const std::optional<Process>& process);

}  // namespace longpole::dotnet
