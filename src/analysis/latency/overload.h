// Finds whether requests arrive faster than they finish, and what uses the capacity.
#pragma once

#include <optional>
#include <vector>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"

namespace longpole {

// Judges these endpoints together. Each that is part of an overload is given its queue, as `unfinished`.
std::optional<Overload> find_overload(std::vector<EndpointLatency>& endpoints,
                                      const LatencyCollector& collector, const Blamer& blamer);

}  // namespace longpole
