// Where a set of requests spends its time.
#pragma once

#include <map>
#include <span>

#include "analysis/latency/request_summary.h"

namespace longpole {

// Means per request. The time is in nanoseconds.
struct ChainUse {
  double time = 0;
  double calls = 0;

  void operator+=(const ChainUse& other) {
    time += other.time;
    calls += other.calls;
  }
};

using TimeProfile = std::map<ChainId, ChainUse>;

// Each request longer than `ceiling` is scaled down to it, so that one outlier cannot dominate the mean.
TimeProfile mean_profile(std::span<const WeightedRequest> requests, Nanos ceiling = kForever);
double total_of(const TimeProfile& profile);

}  // namespace longpole
