// How one replica differs from the rest, in a printable sentence.
#pragma once

#include <string>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "analysis/memory/memory_report.h"

namespace longpole {

// Returns a sentence for each of the first few replicas that differ; empty if none does.
std::vector<std::string> replica_differences(const EndpointLatency& endpoint, const StackTable& stacks,
                                             const RuntimeTraits& runtime);
std::vector<std::string> replica_differences(const MemoryReport& report, const StackTable& stacks);

}  // namespace longpole
