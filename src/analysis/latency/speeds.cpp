#include "analysis/latency/speeds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace longpole {
namespace {

std::array<Nanos, 100> durations_by_percent(std::span<const WeightedRequest> sorted, std::uint64_t count) {
  std::array<Nanos, 100> durations{};
  std::size_t percent = 0;
  double rank = 0;
  for (const auto& [summary, weight] : sorted) {
    rank += 100 * weight / static_cast<double>(count);
    for (; percent < durations.size() && static_cast<double>(percent) < rank; ++percent)
      durations.at(percent) = summary->duration;
  }
  return durations;
}

bool overlap(const RequestSummary& one, const RequestSummary& other) {
  return one.id.recording == other.id.recording && one.start < other.start + other.duration &&
         other.start < one.start + one.duration;
}

}  // namespace

std::optional<TwoSpeeds> find_two_speeds(std::span<const WeightedRequest> sorted, std::uint64_t count) {
  const std::array<Nanos, 100> at = durations_by_percent(sorted, count);
  const auto percent = [](double rank) { return static_cast<std::size_t>(std::lround(100 * rank)); };
  const std::size_t low = percent(kFasterBand.to);
  const std::size_t high = percent(kSlowerBand.from);
  const Nanos apart = at.at(high) - at.at(low);
  const auto spread = static_cast<double>(at.at(percent(kSlowerBand.to)) - at.at(high));
  if (apart < std::max(kMillisecond, at.at(low) / 2) || spread > kSpreadOfASpeed * static_cast<double>(apart))
    return std::nullopt;

  for (std::size_t before = low; before + kWidestGap <= high; ++before) {
    if (2 * (at.at(before + kWidestGap) - at.at(before)) < apart) continue;
    const Nanos middle = (at.at(before) + at.at(before + kWidestGap)) / 2;
    const auto split = static_cast<std::size_t>(std::ranges::upper_bound(at, middle) - at.begin());
    return TwoSpeeds{at.at(split / 2), at.at((split + 100) / 2), static_cast<double>(100 - split) / 100};
  }
  return std::nullopt;
}

Nanos tail_ceiling(std::span<const WeightedRequest> sorted, const Percentiles& percentiles) {
  double wanted = std::max(kLeastStrikes, kRarestCause * static_cast<double>(percentiles.count));
  std::vector<const RequestSummary*> strikes;  // Requests caught in one stall count once.
  for (auto next = sorted.rbegin(); next != sorted.rend(); ++next) {
    const RequestSummary& request = *next->summary;
    if (request.duration <= kP99sOfAnOutlier * percentiles.p99) break;
    if (std::ranges::any_of(strikes, [&](const auto* other) { return overlap(request, *other); })) continue;
    strikes.push_back(&request);
    wanted -= next->weight;
    if (wanted <= 0) return request.duration;
  }
  return percentiles.p99;
}

}  // namespace longpole
