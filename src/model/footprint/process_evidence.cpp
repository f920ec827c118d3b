#include "model/footprint/process_evidence.h"

#include <algorithm>
#include <set>
#include <span>

namespace longpole {
namespace {

constexpr std::size_t kMostReadings = 2000;
constexpr std::size_t kStretchesKept = 200;
constexpr std::size_t kMostDumps = 12;
constexpr Nanos kLastSeconds = 15 * kSecond;

Nanos nanos_of(const ProcessReading& reading) {
  return static_cast<Nanos>(reading.time);
}

void keep_extremes(std::span<const ProcessReading> readings, std::size_t stretches,
                   std::vector<ProcessReading>& kept) {
  if (readings.empty()) return;
  const Nanos length =
      (nanos_of(readings.back()) - nanos_of(readings.front())) / static_cast<Nanos>(stretches) + 1;
  while (!readings.empty()) {
    const Nanos end = nanos_of(readings.front()) + length;
    const auto stretch = readings.first(static_cast<std::size_t>(
        std::ranges::partition_point(readings, [&](const auto& each) { return nanos_of(each) < end; }) -
        readings.begin()));
    const auto [lowest, highest] = std::ranges::minmax_element(stretch, {}, &ProcessReading::rss);
    const auto fullest = std::ranges::max_element(
        stretch, {}, [](const ProcessReading& each) { return std::pair(each.heap > 0, each.time); });
    for (const auto chosen : std::set{lowest, highest, fullest}) kept.push_back(*chosen);
    readings = readings.subspan(stretch.size());
  }
}

// The first and the last stay, and the others stay evenly spread.
void drop_least_telling(std::vector<GoroutineDump>& dumps) {
  const auto gap_without = [&](std::size_t index) {
    return static_cast<Nanos>(dumps[index + 1].time) - static_cast<Nanos>(dumps[index - 1].time);
  };
  std::size_t chosen = 1;
  for (std::size_t index = 2; index + 1 < dumps.size(); ++index)
    chosen = gap_without(index) < gap_without(chosen) ? index : chosen;
  dumps.erase(dumps.begin() + static_cast<std::ptrdiff_t>(chosen));
}

}  // namespace

void ProcessEvidence::add(const ProcessEvidence& more) {
  for (const ProcessReading& reading : more.readings) {
    readings.insert(std::ranges::upper_bound(readings, reading.time, {}, &ProcessReading::time), reading);
    if (readings.size() > kMostReadings) thin_to(kStretchesKept);
  }
  for (const GoroutineDump& dump : more.dumps) {
    dumps.insert(std::ranges::upper_bound(dumps, dump.time, {}, &GoroutineDump::time), dump);
    if (dumps.size() > kMostDumps) drop_least_telling(dumps);
  }
}

void ProcessEvidence::thin_to(std::size_t stretches) {
  if (readings.empty()) return;
  const Nanos recent_from = nanos_of(readings.back()) - kLastSeconds;
  const auto recent = std::ranges::lower_bound(readings, recent_from, {}, nanos_of);
  std::vector<ProcessReading> kept;
  keep_extremes({readings.begin(), recent}, stretches, kept);
  keep_extremes({recent, readings.end()}, stretches, kept);
  readings = std::move(kept);
}

}  // namespace longpole
