#include "analysis/latency/verdict.h"

#include <cstdint>

namespace longpole {
namespace {

constexpr Nanos kLeastExcess = kMillisecond;
constexpr double kLeastOfMedian = 0.2;
constexpr double kLeastClearShare = 0.25;
constexpr std::uint64_t kLeastTailRequests = 3;

// Of the median. Typical requests spend at least this in everyday code.
constexpr double kEverydayShare = 0.01;

// An operating system delays a thread now and then by a time slice, wherever it happens to be.
constexpr Nanos kJitter = 5 * kMillisecond;
constexpr double kLeastOfMedianWithinJitter = 0.5;

// The slowest 2% of a uniform, normal or exponential distribution lie 2 to 5.5 spreads above its median.
constexpr double kSpreadsOfASmoothTail = 6;
constexpr double kMediansOfASmoothTail = 2.5;

}  // namespace

bool stands_out(const Cause& cause, const Suspect& suspect, UsualTime usual) {
  const auto excess = static_cast<double>(cause.excess);
  const auto median = static_cast<double>(usual.median);
  if (cause.excess < kLeastExcess || excess < kLeastOfMedian * median || cause.share < kLeastClearShare ||
      cause.tail_requests < kLeastTailRequests)
    return false;

  const bool is_starved = cause.blame.kind == Kind::runnable;
  const bool is_everyday = suspect.typical >= kEverydayShare * median;
  if (cause.excess < kJitter)
    return !is_starved && !is_everyday && !cause.blame.is_guess &&
           excess >= kLeastOfMedianWithinJitter * median;
  const bool is_smooth = excess < kSpreadsOfASmoothTail * static_cast<double>(usual.spread) &&
                         excess < kMediansOfASmoothTail * median;
  return is_starved || !is_everyday || !is_smooth;
}

}  // namespace longpole
