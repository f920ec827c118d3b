// Features of an endpoint's distribution of durations that affect which requests are compared.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/latency/distribution.h"
#include "analysis/latency/request_summary.h"
#include "analysis/ranking_thresholds.h"

namespace longpole {

// Requests fall into two groups with a gap between, as hits and misses of a cache do.
struct TwoSpeeds {
  Nanos faster = 0;
  Nanos slower = 0;
  double slower_share = 0;
};

// Both functions need the requests sorted fastest first.
std::optional<TwoSpeeds> find_two_speeds(std::span<const WeightedRequest> sorted, std::uint64_t count);

// The duration that slower requests are scaled down to. It is p99, unless far slower requests recur.
Nanos tail_ceiling(std::span<const WeightedRequest> sorted, const Percentiles& percentiles);

}  // namespace longpole
