#include "paths/stops.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace longpole {
namespace {

constexpr std::size_t kMostStopsKept = 200'000;
// The counters are read at least this often, so a stop is dated at most this long after its true end.
constexpr Nanos kLongestSlack = 200 * kMillisecond;
constexpr Nanos kLongestAftermath = 10 * kMillisecond;
// A period's timer and the thread that it frees do not act at the very same time.
constexpr Nanos kEndTolerance = kMillisecond;
// A shorter time on a CPU is not given a share of waits that a counter cannot place.
constexpr Nanos kShortestShared = 2 * kMillisecond;

// A process needs a moment to get to all that piled up during a stop, and longer after a long one.
Nanos end_of_aftermath(const Stop& stop) {
  return stop.end + std::clamp(stop.length / 4, kMillisecond, kLongestAftermath);
}

auto ending_from(const std::deque<Stop>& stops, Nanos time) {
  return std::ranges::partition_point(stops, [time](const Stop& each) { return each.end < time; });
}

void insert_by_end(std::deque<Stop>& stops, Stop stop) {
  stops.insert(ending_from(stops, stop.end), std::move(stop));
  if (stops.size() > kMostStopsKept) stops.pop_front();
}

// How much of the stop fell in the state, given that they share `shared` of the time.
Nanos time_lost(const Stop& stop, const Stops::State& state, Nanos shared) {
  const bool is_of_thread = stop.thread != ThreadId::none;
  const bool is_at_work = state.needs_cpu || (is_of_thread && stop.is_exact() && state.kind == Kind::syscall);
  // Nothing can happen during a stop of the whole process, so what ended earlier was not caught in it.
  if ((!is_of_thread || !is_at_work) && state.end < stop.earliest_end() - kEndTolerance) return 0;
  if (!is_at_work && (state.end > end_of_aftermath(stop) || stop.length < stop.ran)) return 0;
  const Nanos surely = std::min(stop.length, shared - stop.ran);
  // A thread that had a page fault may also have slept for want of work.
  if (stop.kind == Kind::paging) return state.needs_cpu ? surely : 0;
  // Only one state can have most of the thread's time, so nothing is charged twice.
  if (2 * shared > stop.length + stop.ran) return std::min(shared, stop.length);
  if (!is_of_thread || !state.needs_cpu || shared < kShortestShared) return surely;
  return static_cast<Nanos>(static_cast<double>(shared) * static_cast<double>(stop.length) /
                            static_cast<double>(stop.length + stop.ran));
}

}  // namespace

void Stops::begin(Nanos origin, std::span<const ThreadId> threads) {
  origin_ = origin;
  if (!feed_) return;
  HostEvidence evidence = feed_(-kForever);
  std::ranges::sort(evidence.threads);
  const auto known = std::ranges::count_if(
      threads, [&](ThreadId each) { return std::ranges::binary_search(evidence.threads, each); });
  is_of_another_ = 2 * known < std::ssize(threads);
  if (is_of_another_) {
    feed_ = nullptr;
  } else {
    take(std::move(evidence));
  }
}

// Evidence that reaches past the trace's latest event by this much cannot be far from complete.
void Stops::catch_up() {
  constexpr Nanos kWellAhead = 3 * kSecond;
  if (feed_ && (last_event_ == kForever || taken_until_ < last_event_ + kWellAhead))
    take(feed_(origin_ + taken_until_ - kLongestSlack));
}

void Stops::take(HostEvidence evidence) {
  for (Stop& stop : std::exchange(evidence.stops, {})) {
    stop.start -= origin_;
    stop.end -= origin_;
    List& list = stop.thread == ThreadId::none ? of_process_ : by_thread_[stop.thread];
    const bool may_be_known = stop.end <= taken_until_;
    if (may_be_known && (stop.end < taken_until_ - kLongestSlack ||
                         std::find(ending_from(list, stop.end), list.cend(), stop) != list.cend()))
      continue;
    insert_by_end(list, std::move(stop));
  }
  evidence_ = std::move(evidence);
  taken_until_ = evidence_.until - origin_;
}

void Stops::note_silence(Nanos until) {
  silence_ = {.start = last_event_, .end = until};
  if (rhythm_.is_on_beat(until) && !is_silence_explained()) add_inferred(true);
}

void Stops::note_nothing_ran() {
  const auto was_stopped = [this](const auto& each) {
    return has_stopped(each.first, silence_.start, silence_.end);
  };
  if (silence_.length >= kSurelyUnsampled && std::ranges::any_of(by_thread_, was_stopped))
    insert_by_end(stopped_silences_, silence_);
}

void Stops::note_missed_sample(Nanos start, Nanos end) {
  if (silence_.start < start - kEndTolerance || 2 * silence_.length < end - start) return;
  const bool is_explained = is_silence_explained();
  if (is_explained && sees_quotas()) return;
  rhythm_.add_stall(silence_.end);
  const bool is_on_beat = rhythm_.is_on_beat(silence_.end);
  if (!is_explained && (is_on_beat || (silence_.length >= kSurelyUnsampled && !sees_quotas())))
    add_inferred(is_on_beat);
}

bool Stops::sees_quotas() const {
  return evidence_.sees_cgroup && silence_.end >= evidence_.from - origin_ && silence_.end <= taken_until_;
}

bool Stops::is_silence_explained() const {
  const auto known = ending_from(of_process_, silence_.start + 1);
  return known != of_process_.end() && known->start < silence_.end;
}

// A beat that the process's own cgroups do not explain comes from outside, as from a quota on its virtual
// machine.
void Stops::add_inferred(bool is_on_beat) {
  silence_.kind = is_on_beat && !sees_quotas() ? Kind::throttled : Kind::off_cpu;
  insert_by_end(of_process_, silence_);
  has_inferred_ = true;
}

bool Stops::has_stopped(ThreadId thread, Nanos start, Nanos end) const {
  const auto stops = by_thread_.find(thread);
  if (stops == by_thread_.end()) return false;
  for (auto stop = ending_from(stops->second, start);
       stop != stops->second.end() && stop->end <= end + kLongestSlack; ++stop) {
    if (stop->start < end) return true;
  }
  return false;
}

void Stops::find_in(const State& state, std::vector<Overlay>& parts) const {
  parts.clear();
  claim(of_process_, state, parts);
  if (const auto own = by_thread_.find(state.thread); own != by_thread_.end())
    claim(own->second, state, parts);
  if (state.kind == Kind::runnable) claim_silences(state, parts);
}

// A goroutine can wait for a processor that one thread holds, and then be run by another. If nothing at all
// ran meanwhile, it waited for the thread that was stopped.
void Stops::claim_silences(const State& state, std::vector<Overlay>& parts) const {
  for (auto silence = ending_from(stopped_silences_, state.start);
       silence != stopped_silences_.end() && silence->start < state.end; ++silence) {
    State in_silence = state;
    in_silence.start = std::max(state.start, silence->start);
    in_silence.end = std::min(state.end, silence->end);
    for (const auto& [thread, stops] : by_thread_) claim(stops, in_silence, parts);
  }
}

// Each stop takes its time from what no other has, as late in the state as it can have been.
void Stops::claim(const List& stops, const State& state, std::vector<Overlay>& parts) const {
  const bool is_wait = !state.needs_cpu && state.kind != Kind::syscall;
  for (auto stop = ending_from(stops, is_wait ? state.end - kLongestAftermath : state.start);
       stop != stops.end() && stop->end <= state.end + kLongestSlack; ++stop) {
    const Nanos floor = std::max(state.start, stop->start);
    Nanos until = std::min(state.end, stop->end);
    Nanos left = until > floor ? time_lost(*stop, state, until - floor) : 0;
    auto earlier =
        std::ranges::partition_point(parts, [until](const Overlay& each) { return each.start >= until; });
    for (; left > 0 && until > floor; ++earlier) {
      const Nanos start = std::max({floor, until - left, earlier == parts.end() ? floor : earlier->end});
      if (start < until) earlier = parts.insert(earlier, overlay_of(*stop, start, until)) + 1;
      left -= std::max<Nanos>(0, until - start);
      if (earlier == parts.end()) break;
      until = earlier->start;
    }
  }
}

Overlay Stops::overlay_of(const Stop& stop, Nanos start, Nanos end) const {
  Overlay overlay{start, end, stop.kind};
  if (!stop.rival.empty()) overlay.reason = stacks_.intern_text(stop.rival);
  if (stop.kind != Kind::throttled) return overlay;
  const Nanos period = evidence_.period > 0 ? evidence_.period : kUsualQuotaPeriod;
  overlay.culprit = hogs_.spender(std::min(stop.end - period, stop.start - period / 10), stop.start);
  return overlay;
}

const Stop* Stops::just_before(Nanos time) const {
  const auto stop = ending_from(of_process_, time - kLongestAftermath);
  const bool fits = stop != of_process_.end() && stop->length >= kShortestStall &&
                    time >= stop->earliest_end() - kEndTolerance && time <= end_of_aftermath(*stop);
  return fits ? &*stop : nullptr;
}

std::vector<Overlay> Stops::overlapping(Nanos start, Nanos end) const {
  std::vector<Overlay> overlays;
  for (auto stop = ending_from(of_process_, start);
       stop != of_process_.end() && stop->earliest_end() <= end + kEndTolerance; ++stop) {
    const Nanos until = std::min(stop->end, end);
    overlays.push_back(overlay_of(*stop, until - stop->length, until));
  }
  return overlays;
}

Nanos Stops::total(Kind kind, Nanos from, Nanos until) const {
  Nanos sum = 0;
  for (auto stop = ending_from(of_process_, from); stop != of_process_.end() && stop->start < until; ++stop) {
    if (stop->kind == kind)
      sum += std::min(std::min(stop->end, until) - std::max(stop->start, from), stop->length);
  }
  return sum;
}

HostReport Stops::report(Nanos from, Nanos until, bool is_sampled, Warnings& warnings) const {
  HostReport report{.level = is_sampled || has_inferred_ ? HostLevel::samples : HostLevel::none,
                    .watched = until - from,
                    .throttled = total(Kind::throttled, from, until),
                    .frozen = total(Kind::frozen, from, until)};
  if (is_of_another_)
    warnings.add(Warning::host_evidence_unusable, "it is of another process than the traced one");
  if (!feed_) return report;

  const Nanos covered = std::min(until, taken_until_) - std::max(from, evidence_.from - origin_);
  if (covered <= 0 || 2 * covered < report.watched) {
    warnings.add(Warning::host_evidence_unusable,
                 "it is of another time than the trace, or on another clock");
    return report;
  }
  if (!evidence_.shortfall.empty()) warnings.add(Warning::host_evidence_partial, evidence_.shortfall);
  if (report.watched - covered > std::max(kSecond, report.watched / 10))
    warnings.add(Warning::host_evidence_partial,
                 fmt::format("it covers only {} of the trace", format_duration(covered)));
  report.level = std::max(report.level, evidence_.level);
  report.sees_cgroup = evidence_.sees_cgroup;
  report.quota = evidence_.quota;
  report.period = evidence_.period;
  return report;
}

}  // namespace longpole
