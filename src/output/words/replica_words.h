// How one replica differs from the rest, in a printable sentence.
#pragma once

#include <string>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "analysis/memory/memory_report.h"

namespace longpole {

// One for each of the few that differ most; empty if none does.
std::vector<std::string> replica_differences(const EndpointLatency& endpoint, const StackTable& stacks,
                                             const RuntimeTraits& runtime);
std::vector<std::string> replica_differences(const MemoryReport& report, const StackTable& stacks);

}  // namespace longpole
