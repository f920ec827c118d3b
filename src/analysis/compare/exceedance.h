// Says whether one run's requests are slower than another's by more than chance allows.
//
// Slow requests come in bursts: one stall of the host catches all that are under way. So each run is cut into
// slices, and the test is on how the share of slow requests varies between those. A single stall is then one
// piece of evidence, however many requests it caught.
#pragma once

#include <span>

namespace longpole {

// The best z-score, over several thresholds, for "more of `after` pass it than of `before`, even with those
// lengthened by `factor`". Both hold durations in the order that they ended.
double evidence_of_slowdown(std::span<const double> before, std::span<const double> after, double factor);

}  // namespace longpole
