#include "host/stops/throttle_watch.h"

#include <algorithm>
#include <utility>

namespace longpole {
namespace {

constexpr Nanos kExactEnough = 500 * kMicrosecond;
// The threads that a new period frees have a CPU again within this time.
constexpr Nanos kTimeToResume = 3 * kMillisecond;

Nanos period_of(const CpuQuota& quota) {
  return quota.period > 0 ? quota.period : kUsualQuotaPeriod;
}

}  // namespace

void ThrottleWatch::follow(std::span<const std::filesystem::path> folders) {
  std::vector<Limit> limits;
  const auto add = [&](const std::filesystem::path& path, CpuQuota quota) {
    const auto known = std::ranges::find(limits_, path, &Limit::path);
    if (known == limits_.end()) {
      read_counters(limits.emplace_back(Limit{path, CounterFile(path)}));
    } else {
      limits.push_back(std::move(*known));
    }
    limits.back().quota = quota;
  };
  for (const std::filesystem::path& folder : folders) {
    if (const CpuQuota quota = quota_in(folder); quota.time > 0) add(folder / "cpu.stat", quota);
  }
  // A container cannot see its pod's quota. Since Linux 6.6, this file counts the stops that any parent
  // causes.
  if (folders.size() == 1) add(folders.front() / "cpu.stat.local", {});
  limits_ = std::move(limits);
}

void ThrottleWatch::read_counters(Limit& limit) {
  const std::string text = limit.file.read();
  if (text.empty()) return;
  limit.periods = number_after(text, "nr_periods");
  limit.throttled =
      number_after(text, "throttled_time") + kMicrosecond * number_after(text, "throttled_usec");
}

// Periods keep their beat, so each sighting narrows what the earlier ones have shown.
void ThrottleWatch::place_boundary(Limit& limit, Window seen) {
  const Nanos period = period_of(limit.quota);
  const Nanos shift = (seen.until - limit.boundary.from) / period * period;
  const Window both{std::max(seen.from, limit.boundary.from + shift),
                    std::min(seen.until, limit.boundary.until + shift)};
  const bool is_telling =
      limit.boundary.until != 0 && limit.boundary.until - limit.boundary.from < period / 2;
  limit.boundary = is_telling && both.from <= both.until ? both : seen;
}

void ThrottleWatch::read(Nanos from, const std::function<Nanos()>& clock) {
  for (Limit& limit : limits_) {
    const std::int64_t periods = limit.periods;
    const Nanos throttled = limit.throttled;
    read_counters(limit);
    const Nanos now = clock();
    // The time is added a moment after the period is counted, so a reading can fall between the two.
    const bool follows_boundary = limit.boundary.until != 0 && from - limit.boundary.until < kTimeToResume;
    if (limit.periods != periods || (limit.throttled > throttled && !follows_boundary))
      place_boundary(limit, {from, now});
    if (limit.throttled <= throttled) continue;
    if (limit.open_time == 0) limit.open_end = limit.boundary;
    limit.open_time += limit.throttled - throttled;
    noticed_at_ = noticed_at_.value_or(now);
  }
}

std::optional<Stop> ThrottleWatch::take_stop(Nanos now, std::optional<Nanos> longest_wait, bool is_urgent) {
  // The threads are read a moment after the counters, so a stop can end between the two.
  const std::optional<Nanos> wait_before =
      std::exchange(wait_before_, noticed_at_ ? std::nullopt : longest_wait);
  if (noticed_at_) longest_wait_ = std::max({longest_wait_, longest_wait, wait_before});
  if (!noticed_at_ || (now - *noticed_at_ < kTimeToResume && !is_urgent)) return std::nullopt;
  noticed_at_.reset();
  std::optional<Stop> stop;
  for (Limit& limit : limits_) {
    const Nanos time = std::exchange(limit.open_time, 0);
    if (time == 0 || stop) continue;
    const auto [from, until] = limit.open_end;
    const Nanos length = std::min({time, longest_wait_.value_or(period_of(limit.quota)), until - last_end_});
    if (length < kMillisecond) continue;
    stop = {
        .start = from - length, .end = until, .length = length, .ran = until - from, .kind = Kind::throttled};
    limit.stopped += length;
    last_end_ = from;
  }
  longest_wait_.reset();
  return stop;
}

// A reading in the middle of the next boundary's window halves that window.
Nanos ThrottleWatch::next_reading(Nanos now) const {
  Nanos next = noticed_at_ ? *noticed_at_ + kTimeToResume : kForever;
  for (const Limit& limit : limits_) {
    const auto [from, until] = limit.boundary;
    const Nanos middle = (from + until) / 2 + period_of(limit.quota);
    if (until - from > kExactEnough && middle > now) next = std::min(next, middle);
  }
  return next;
}

CpuQuota ThrottleWatch::quota() const {
  const auto worst = std::ranges::max_element(
      limits_, {}, [](const Limit& each) { return std::pair(each.stopped, -each.quota.cpus()); });
  return worst == limits_.end() ? CpuQuota{} : worst->quota;
}

}  // namespace longpole
