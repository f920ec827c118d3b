#include "analysis/footprint/memory_series.h"

#include <algorithm>
#include <cmath>

namespace longpole {
namespace {

constexpr std::size_t kFewestForRise = 3;
// A rise that began late is looked for in ever shorter ends of the series, down to this length.
constexpr Nanos kShortestEnd = 4 * kSecond;
// The last part has no later points to show what it gives back, so it is not measured.
constexpr double kShareMeasured = 0.9;
// Each third of the time must have this share of the rise, and the last this much of the first's.
constexpr double kLeastInAThird = 0.1;
constexpr double kLeastOfFirstThird = 0.45;
// The rise has ended if it has stood still for this share of the time, and for longer than it ever did.
constexpr double kLongestStandstill = 0.15;

constexpr double kLeastSpike = 32e6;
constexpr double kSpikeThatAlwaysCounts = 256e6;
constexpr double kLeastSpikeShare = 0.4;
constexpr Nanos kShortestReach = 2 * kSecond;
constexpr Nanos kLeastCalmBefore = 300 * kMillisecond;
// More often than this, it is the heap's usual rhythm.
constexpr Nanos kClosestSpikes = 1500 * kMillisecond;

// Each point becomes the lowest size from there on, which is the memory that was never given back.
Series floor_of(std::span<const SizeAt> series) {
  Series floor(series.begin(), series.end());
  for (std::size_t index = floor.size() - 1; index-- > 0;)
    floor[index].size = std::min(floor[index].size, floor[index + 1].size);
  return floor;
}

double size_at(const Series& series, Nanos time) {
  const auto after = std::ranges::upper_bound(series, time, {}, &SizeAt::time);
  if (after == series.end() || after == series.begin())
    return (after == series.end() ? series.back() : *after).size;
  return std::lerp(after[-1].size, after->size,
                   in_seconds(time - after[-1].time) / in_seconds(after->time - after[-1].time));
}

bool has_come_to_rest(const Series& floor, double rise) {
  Nanos longest = 0;
  SizeAt last_step = floor.front();
  for (const SizeAt& point : floor) {
    if (point.size - last_step.size < rise / 50) continue;
    longest = std::max(longest, point.time - std::exchange(last_step, point).time);
  }
  const double standstill = in_seconds(floor.back().time - last_step.time);
  return standstill > std::max(kLongestStandstill * in_seconds(floor.back().time - floor.front().time),
                               1.5 * in_seconds(longest));
}

std::optional<Rise> rise_throughout(std::span<const SizeAt> series, double least) {
  const Series floor = floor_of(series);
  const Nanos span = floor.back().time - floor.front().time;
  const auto third = static_cast<Nanos>(kShareMeasured / 3 * static_cast<double>(span));
  const auto gain_in = [&](Nanos number) {
    return size_at(floor, floor.front().time + (number + 1) * third) -
           size_at(floor, floor.front().time + number * third);
  };
  const auto [first, middle, last] = std::tuple(gain_in(0), gain_in(1), gain_in(2));
  const double rise = first + middle + last;
  const bool goes_on = last >= kLeastOfFirstThird * first;
  if (rise < kShareMeasured * least || std::min({first, middle, last}) < kLeastInAThird * rise || !goes_on ||
      has_come_to_rest(floor, rise))
    return std::nullopt;
  return Rise{rise / kShareMeasured, span};
}

// The rise that ends at `top`, from the last point within reach that was still near the lowest.
std::optional<HeapJump> spike_to(std::span<const SizeAt> series, std::size_t top, Nanos reach) {
  std::size_t first = top - 1;
  while (first > 0 && series[first].time > series[top].time - reach) --first;
  const double low = std::ranges::min(series.subspan(first, top - first), {}, &SizeAt::size).size;
  const double height = series[top].size - low;
  if (height < std::clamp(kLeastSpikeShare * low, kLeastSpike, kSpikeThatAlwaysCounts)) return std::nullopt;
  std::size_t foot = top - 1;
  while (series[foot].size > low + height / 10) --foot;
  std::size_t shoulder = foot;
  while (series[shoulder].size < series[top].size - height / 20) ++shoulder;
  // What rose like this over the time before, too, is a climb.
  if (series[foot].time - series.front().time < kLeastCalmBefore) return std::nullopt;
  const Nanos length = series[shoulder].time - series[foot].time;
  const auto before = std::ranges::lower_bound(series, series[foot].time - length, {}, &SizeAt::time);
  if (series[foot].size - before->size > height / 3) return std::nullopt;
  const bool fell_back =
      std::ranges::any_of(series.subspan(top), [&](SizeAt later) { return later.size < low + height / 2; });
  return HeapJump{series[foot].time, series[shoulder].time, static_cast<std::uint64_t>(height), 1, fell_back};
}

}  // namespace

std::optional<Rise> steady_rise(std::span<const SizeAt> series, double least) {
  double highest_before = 0;
  while (series.size() >= kFewestForRise && series.back().time > series.front().time) {
    const std::optional<Rise> rise = rise_throughout(series, least);
    // The last tooth of a sawtooth rises too, but no higher than the others did.
    if (rise && series.back().size >= highest_before + least) return rise;
    const Nanos length = (series.back().time - series.front().time) * 2 / 3;
    if (length < kShortestEnd) break;
    for (; series.front().time < series.back().time - length; series = series.subspan(1))
      highest_before = std::max(highest_before, series.front().size);
  }
  return std::nullopt;
}

double slope_of(std::span<const SizeAt> series) {
  double mean_seconds = 0;
  const auto seconds_of = [&](const SizeAt& point) { return in_seconds(point.time - series.front().time); };
  for (const SizeAt& point : series) mean_seconds += seconds_of(point) / static_cast<double>(series.size());
  double joint_spread = 0;
  double time_spread = 0;
  for (const SizeAt& point : series) {
    joint_spread += (seconds_of(point) - mean_seconds) * (point.size - series.front().size);
    time_spread += std::pow(seconds_of(point) - mean_seconds, 2);
  }
  return time_spread > 0 ? joint_spread / time_spread : 0;
}

std::optional<HeapJump> find_spike(std::span<const SizeAt> series) {
  if (series.size() < kFewestForRise) return std::nullopt;
  const Nanos span = series.back().time - series.front().time;
  const Nanos reach = std::max(kShortestReach, span / 20);
  std::vector<HeapJump> spikes;
  for (std::size_t top = 1; top < series.size(); ++top) {
    if (series[top].size <= series[top - 1].size) continue;
    const std::optional<HeapJump> spike = spike_to(series, top, reach);
    if (!spike) continue;
    if (spikes.empty() || spike->from >= spikes.back().until) spikes.push_back(*spike);
    if (spike->bytes > spikes.back().bytes) spikes.back() = *spike;
  }
  if (spikes.empty()) return std::nullopt;
  HeapJump largest = std::ranges::max(spikes, {}, &HeapJump::bytes);
  largest.times = static_cast<std::uint64_t>(
      std::ranges::count_if(spikes, [&](const HeapJump& each) { return each.bytes > largest.bytes / 2; }));
  // A sawtooth rises for most of its period, and a spike for little of it.
  const Nanos period = span / static_cast<Nanos>(largest.times);
  if (largest.times > 1 && 3 * (largest.until - largest.from) > period) return std::nullopt;
  return largest.times > 2 && period < kClosestSpikes ? std::nullopt : std::optional(largest);
}

}  // namespace longpole
