// Tells stuck requests from those that are only young, or wait as long polls do, and says what holds them up.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"

namespace longpole {

struct StuckRequests {
  std::optional<Unfinished> stuck;
  std::uint64_t long_polls = 0;  // Those that are as old, but seem to be healthy.
};

// `finished` is what is known of the endpoint's finished requests, and has its id and name.
StuckRequests find_stuck(const EndpointLatency& finished, const LatencyCollector& collector,
                         const Blamer& blamer);

EndpointLatency::LongPoll judge_long_poll(const EndpointLatency& endpoint, const StackTable& stacks);

// Where these requests' time went, without comparing them with any others.
std::vector<Cause> causes_of_all(std::span<const WeightedRequest> requests, std::string_view handler,
                                 const ChainTable& chains, const Blamer& blamer);

}  // namespace longpole
