#include "analysis/latency/verdict.h"

#include <cstdint>

#include "analysis/ranking_thresholds.h"

namespace longpole {

bool stands_out(const Cause& cause, const Suspect& suspect, UsualTime usual) {
  const auto excess = static_cast<double>(cause.excess);
  const auto median = static_cast<double>(usual.median);
  if (cause.excess < kLeastExcess || excess < kLeastOfMedian * median || cause.share < kLeastClearShare ||
      cause.tail_requests < kLeastTailRequests)
    return false;

  const bool is_starved = cause.blame.kind == Kind::runnable || is_stop(cause.blame.kind);
  const bool is_everyday = suspect.typical >= kEverydayShare * median;
  if (cause.excess < kJitter)
    return !is_starved && !is_everyday && !cause.blame.is_guess() &&
           excess >= kLeastOfMedianWithinJitter * median;
  const bool is_smooth = excess < kSpreadsOfASmoothTail * static_cast<double>(usual.spread) &&
                         excess < kMediansOfASmoothTail * median;
  return is_starved || !is_everyday || !is_smooth;
}

}  // namespace longpole
