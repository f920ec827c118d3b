#include "analysis/compare/exceedance.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/latency/distribution.h"

namespace longpole {
namespace {

// With this many slices, it takes about eight separate bursts of slow requests to show a change, or three
// if they are in new code.
constexpr std::size_t kSlices = 40;

struct Exceedance {
  double share = 0;
  double variance = 0;  // The variance of `share`.
};

Exceedance exceedance_of(std::span<const double> durations, double threshold) {
  const std::size_t slices = std::min(kSlices, durations.size());
  double sum = 0;
  double squares = 0;
  for (std::size_t slice = 0; slice < slices; ++slice) {
    const std::size_t from = durations.size() * slice / slices;
    const auto part = durations.subspan(from, durations.size() * (slice + 1) / slices - from);
    const auto over = std::ranges::count_if(part, [threshold](double each) { return each >= threshold; });
    const double share = static_cast<double>(over) / static_cast<double>(part.size());
    sum += share;
    squares += share * share;
  }
  const auto count = static_cast<double>(slices);
  return {sum / count, (squares - sum * sum / count) / std::max(count - 1, 1.0) / count};
}

std::vector<double> sorted_copy(std::span<const double> durations) {
  std::vector<double> sorted(durations.begin(), durations.end());
  std::ranges::sort(sorted);
  return sorted;
}

double at_percent(const std::vector<double>& sorted, std::uint64_t percent) {
  return sorted[rank_of_percentile(sorted.size(), percent) - 1];
}

}  // namespace

double evidence_of_slowdown(std::span<const double> before, std::span<const double> after, double factor) {
  if (before.empty() || after.empty()) return 0;
  const std::vector<double> sorted = sorted_copy(after);
  // A threshold between the two p99s catches the whole of a new group of slow requests.
  std::vector<double> thresholds{
      std::sqrt(factor * at_percent(sorted_copy(before), 99) * at_percent(sorted, 99))};
  for (const std::uint64_t percent : {10, 50, 75, 90, 95, 98, 99})
    thresholds.push_back(at_percent(sorted, percent));

  const auto count_before = static_cast<double>(before.size());
  const auto count_after = static_cast<double>(after.size());
  double best = 0;
  for (const double threshold : thresholds) {
    const Exceedance earlier = exceedance_of(before, threshold / factor);
    const Exceedance later = exceedance_of(after, threshold);
    // Slices can agree by luck, so the variance is at least that of independent requests.
    const double pooled =
        (earlier.share * count_before + later.share * count_after) / (count_before + count_after);
    const double variance = std::max(earlier.variance + later.variance,
                                     pooled * (1 - pooled) * (1 / count_before + 1 / count_after));
    if (variance > 0) best = std::max(best, (later.share - earlier.share) / std::sqrt(variance));
  }
  return best;
}

}  // namespace longpole
