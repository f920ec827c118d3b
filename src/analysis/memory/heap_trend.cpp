#include "analysis/memory/heap_trend.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace longpole {
namespace {

constexpr double kFewestPoints = 3;
constexpr double kWarmUpShare = 0.1;
// A trend needs a collection after this share of the recording. A leaking Go heap is collected each time it
// doubles, so its last collection comes after the middle.
constexpr double kLeastShareCollected = 1.0 / 3;
constexpr double kStandardErrors = 2;

}  // namespace

// Uses Chan's update formulas, which stay accurate over weeks of data, where plain sums would lose precision.
void HeapTrend::Line::merge(const Line& other) {
  if (other.points == 0) return;
  const double seconds = other.mean_seconds - mean_seconds;
  const double bytes = other.mean_bytes - mean_bytes;
  const double share = other.points / (points + other.points);
  time_spread += other.time_spread + seconds * seconds * points * share;
  joint_spread += other.joint_spread + seconds * bytes * points * share;
  byte_spread += other.byte_spread + bytes * bytes * points * share;
  mean_seconds += seconds * share;
  mean_bytes += bytes * share;
  points += other.points;
}

double HeapTrend::Line::slope() const {
  return time_spread > 0 ? joint_spread / time_spread : 0;
}

double HeapTrend::Line::misfit() const {
  return std::max(0.0, byte_spread - slope() * joint_spread);
}

bool HeapTrend::Line::is_beyond_chance() const {
  return slope() * joint_spread * (points - 2) > kStandardErrors * kStandardErrors * misfit();
}

void HeapTrend::add(Nanos time, std::uint64_t bytes) {
  steps_.at(time).merge({1, in_seconds(time), static_cast<double>(bytes)});
}

// Skips the warm-up: the first tenth of the time, or up to half of it if growth clearly slows there.
double HeapTrend::bytes_per_second(Nanos from, Nanos until) const {
  std::vector<Line> lines;
  for (const auto& each : steps_.all()) lines.push_back(each.second);
  std::vector<Line> from_here_on(lines.size() + 1);
  for (std::size_t index = lines.size(); index-- > 0;) {
    from_here_on[index] = from_here_on[index + 1];
    from_here_on[index].merge(lines[index]);
  }
  const Line& whole = from_here_on.front();
  if (whole.points < kFewestPoints ||
      lines.back().mean_seconds < in_seconds(from) + kLeastShareCollected * in_seconds(until - from))
    return 0;
  // Shares of time run from the first collection to the last, since a watch log does not say when it ended.
  const auto seconds_at = [&](double share) {
    return std::lerp(lines.front().mean_seconds, lines.back().mean_seconds, share);
  };

  const auto after_warm_up = static_cast<std::size_t>(std::ranges::count_if(
      lines, [&](const Line& line) { return line.mean_seconds < seconds_at(kWarmUpShare); }));
  std::size_t first = after_warm_up;
  while (from_here_on[first].points < kFewestPoints) --first;
  Line warm = from_here_on[first];
  double misfit_to_beat = warm.misfit() / 2;
  Line early;
  for (std::size_t index = first; lines[index].mean_seconds <= seconds_at(0.5); ++index) {
    early.merge(lines[index]);
    const Line& late = from_here_on[index + 1];
    if (late.points < kFewestPoints) break;
    // A leak that begins late also bends the line, but upward, so only a downward bend ends the warm-up.
    const double misfit = early.misfit() + late.misfit();
    if (misfit >= misfit_to_beat || late.slope() > from_here_on[first].slope()) continue;
    misfit_to_beat = misfit;
    warm = late;
  }
  if (!warm.is_beyond_chance()) return 0;
  // Two points are too few for a line of their own, but can show that the warm-up's rise has ended.
  const Line& rest = from_here_on[after_warm_up];
  return rest.points == 2 ? std::min(warm.slope(), std::max(rest.slope(), 0.0)) : warm.slope();
}

}  // namespace longpole
