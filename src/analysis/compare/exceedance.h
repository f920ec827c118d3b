// Says whether one run's requests are slower than another's by more than chance allows.
//
// Slow requests come in bursts: one stall of the host catches every request in progress. So each run is cut
// into slices, and the test uses how the share of slow requests varies between slices. A single stall is then
// one piece of evidence, however many requests it caught.
#pragma once

#include <span>

namespace longpole {

// Returns the highest z-score, over several thresholds, for the claim that a larger share of `after`
// exceeds the threshold than of `before` multiplied by `factor`. Both hold durations, in the order
// that the requests ended.
double evidence_of_slowdown(std::span<const double> before, std::span<const double> after, double factor);

}  // namespace longpole
