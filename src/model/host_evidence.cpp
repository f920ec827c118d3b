#include "model/host_evidence.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace longpole {

void HostOptions::set_mode(const std::string& text) {
  if (text != "auto" && text != "counters" && text != "off")
    throw UsageError("cannot be " + shell_word(text), "Give auto, counters or off.");
  mode = text == "off" ? HostMode::off : HostMode::automatic;
  if (text == "counters") mode = HostMode::counters;
}

std::string_view name_of(HostLevel level) {
  constexpr std::array<std::string_view, 4> kNames{"none", "samples", "counters", "switches"};
  return kNames.at(index_of(level));
}

void keep_longest(std::vector<Stop>& stops, std::size_t count) {
  if (stops.size() <= count) return;
  std::vector<Nanos> lengths(stops.size());
  std::ranges::transform(stops, lengths.begin(), &Stop::length);
  const auto cut = lengths.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(lengths, cut, std::greater{});
  std::erase_if(stops, [&](const Stop& stop) { return stop.length <= *cut; });
}

HostFeed feed_of(HostEvidence evidence) {
  return [all = std::make_shared<const HostEvidence>(std::move(evidence))](Nanos /*since*/) { return *all; };
}

std::optional<double> HostReport::cpu_limit() const {
  if (quota == 0 || period == 0) return std::nullopt;
  return static_cast<double>(quota) / static_cast<double>(period);
}

// The weakest evidence is told, and the quota of a recording that was throttled more than those before it.
void HostReport::add(const HostReport& other) {
  if (other.watched == 0) return;
  level = watched == 0 ? other.level : std::min(level, other.level);
  sees_cgroup = (watched == 0 || sees_cgroup) && other.sees_cgroup;
  if (other.quota != 0 && (quota == 0 || other.throttled > throttled)) {
    quota = other.quota;
    period = other.period;
  }
  watched += other.watched;
  throttled += other.throttled;
  frozen += other.frozen;
  untraced += other.untraced;
  throttled_untraced += other.throttled_untraced;
  processors = std::max(processors, other.processors);
}

}  // namespace longpole
