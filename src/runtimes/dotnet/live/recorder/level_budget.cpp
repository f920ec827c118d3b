#include "runtimes/dotnet/live/recorder/level_budget.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtimes/dotnet/live/recorder/first_sightings.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kMeasuredPeriod = kSecond;
// Each period counts this much, so that a brief peak does not cost the ring its detail.
constexpr double kWeightOfPeriod = 0.2;
// A dropped level returns only well below its limit, so that it does not flap.
constexpr double kComeBack = 0.7;
// Background jobs raise events too, so an idle service's cost says little about each request's.
constexpr double kRateOfBackground = 10;
// A level that cost too much is tried again after this long, since such a job may have ended.
constexpr Nanos kEstimateLifetime = 600 * kSecond;

}  // namespace

void LevelBudget::update(Nanos now, const TracingUsage& usage, Level level) {
  Estimate& estimate = level == Level::full ? full_ : waits_;
  if (std::exchange(level_, level) != level) {
    has_level_changed_ = true;
    if (level != Level::light && rate_) estimate = {expected_share(estimate), *rate_, estimate.measured_at};
  }
  const Nanos period = now - since_;
  if (period < (rate_ ? kMeasuredPeriod : kMeasuredPeriod / 4)) return;
  const TracingUsage used = usage.since(std::exchange(before_, usage));
  since_ = now;
  rate_ = static_cast<double>(used.requests) * kSecond / static_cast<double>(period);
  if (waits_.measured_at && now - *waits_.measured_at > kEstimateLifetime) waits_ = kFirstForWaits;
  if (full_.measured_at && now - *full_.measured_at > kEstimateLifetime) full_ = kFirstForFull;
  if (std::exchange(has_level_changed_, false) || level == Level::light) return;

  // Below the full level, bursts keep to an average of their own, so one of them must not cost the level.
  const double bursts = static_cast<double>(used.burst_cpu) / static_cast<double>(period);
  const double share = static_cast<double>(used.steady_cpu) / static_cast<double>(period) +
                       (level == Level::full ? bursts : std::min(bursts, FirstSightings::kMostShare));
  const double limit = level == Level::full ? kMostWhileRaised : kMostForWaits;
  if (!estimate.measured_at) estimate = {std::min(share, limit * kComeBack), *rate_};
  const double weight = share > 2 * limit ? 1 : kWeightOfPeriod;
  estimate = {std::lerp(estimate.share, share, weight), std::lerp(estimate.rate, *rate_, weight), now};
}

double LevelBudget::expected_share(const Estimate& estimate) const {
  return estimate.share * (requests_per_second() + kRateOfBackground) / (estimate.rate + kRateOfBackground);
}

bool LevelBudget::affords(Level wanted, Level current) const {
  if (!rate_) return false;
  const Estimate& estimate = wanted == Level::full ? full_ : waits_;
  const double limit = wanted == Level::full ? kMostWhileRaised : kMostForWaits;
  if (current == wanted && estimate.measured_at) return estimate.share <= limit;
  return expected_share(estimate) <= (current >= wanted ? limit : limit * kComeBack);
}

}  // namespace longpole::dotnet
