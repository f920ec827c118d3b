// Sets an endpoint's replicas side by side, and says which are slower than the rest, and why.
#pragma once

#include <string>
#include <vector>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"

namespace longpole {

// Empty unless several replicas served the endpoint.
std::vector<ReplicaLatency> compare_replicas(const std::string& endpoint, const EndpointRecord& record,
                                             const Replicas& replicas, const ChainTable& chains,
                                             const Blamer& blamer);

}  // namespace longpole
