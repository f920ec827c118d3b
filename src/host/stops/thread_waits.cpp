#include "host/stops/thread_waits.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <utility>

#include "base/error.h"

namespace longpole {
namespace {

// Room for a thousand records.
constexpr std::size_t kSwitchRingBytes = 16 << 10;
// A recorded switch costs the process 2 to 3.5 µs, so this many stay under 1% of a core. A process that makes
// more is recorded in turns, and only once its counters show a wait that is worth placing.
constexpr double kSwitchesPerSecond = 2400;
constexpr double kSwitchesInATurn = 1500;
constexpr Nanos kWaitWorthPlacing = 5 * kMillisecond;
constexpr Nanos kTimeBeforeRetry = 60 * kSecond;
// Shorter waits are everyday scheduling. A counter cannot place its waits, so they must add up to more.
constexpr Nanos kShortestExactWait = kMillisecond;
constexpr Nanos kShortestCountedWait = 2 * kMillisecond;
constexpr Nanos kLongestFault = 50 * kMillisecond;
constexpr Nanos kMostWorkForAFault = 100 * kMicrosecond;

}  // namespace

void ThreadWaits::survey(Nanos now) {
  const std::vector<std::string> ids = process_.list("task");
  // The threads of a process that has exited still tell whose evidence this is.
  if (ids.empty() || process_.has_exited()) return;
  std::map<std::string, Thread> alive;
  for (const std::string& id : ids) {
    const ProcessId outer{std::stoi(id)};
    if (auto known = threads_.extract(id)) {
      alive.insert(std::move(known));
    } else if (const auto thread =
                   process_.inner_pid == process_.pid ? Process{outer, outer} : find_process(outer)) {
      alive[id].inner = ThreadId{static_cast<std::uint64_t>(thread->inner_pid)};
    }
  }
  threads_ = std::move(alive);

  if (std::exchange(has_unplaced_wait_, false) && switch_credit_ >= kSwitchesInATurn) is_resting_ = false;
  std::vector<std::pair<const std::string, Thread>*> ranked;
  ranked.reserve(threads_.size());
  for (auto& entry : threads_) ranked.push_back(&entry);
  if (ranked.size() > kMaxFollowed) {
    give_up_switches(fmt::format("it has {} threads, so only the counters of the {} busiest are read",
                                 ranked.size(), kMaxFollowed),
                     now);
    for (auto& [id, thread] : threads_) {
      const Nanos ran = number_at(CounterFile(process_.path("task/" + id + "/schedstat")).read(), 0);
      thread.busy = ran - std::exchange(thread.ran_at_survey, ran);
    }
    std::ranges::stable_sort(ranked, std::greater{}, [](const auto* each) { return each->second.busy; });
    for (; ranked.size() > kMaxFollowed; ranked.pop_back()) ranked.back()->second.counters = {};
  }
  for (auto* each : ranked) follow(each->first, each->second, now);
  if (now >= retry_at_) switches_from_ = std::min(switches_from_, now);
}

void ThreadWaits::follow(const std::string& id, Thread& thread, Nanos now) {
  if (!thread.counters.is_open()) {
    thread.counters = CounterFile(process_.path("task/" + id + "/schedstat"));
    const std::string text = thread.counters.read();
    thread.ran = number_at(text, 0);
    thread.waited = number_at(text, 1);
    has_counters_ = has_counters_ || thread.ran > 0;
    thread.faults = TaskStat(process_.read("task/" + id + "/stat")).major_faults;
    thread.active_from = now;
  }
  if (!wants_switches_ || is_resting_ || now < retry_at_ || thread.switches) return;
  PerfEvent event(ProcessId{std::stoi(id)}, PERF_COUNT_SW_DUMMY, kSwitchRingBytes,
                  [](perf_event_attr& wanted) {
                    wanted.context_switch = wanted.sample_id_all = 1;
                    wanted.sample_type = PERF_SAMPLE_TIME;
                  });
  if (event.error() == 0) {
    thread.switches = std::move(event);
  } else if (event.error() != ESRCH) {
    give_up_switches(
        fmt::format("counters stand in for context switches, as perf_event_open was refused: {}; {}",
                    describe_errno(event.error()), PerfEvent::kWhatItNeeds),
        now);
  }
}

void ThreadWaits::give_up_switches(std::string why, Nanos now) {
  shortfall_ = std::move(why);
  switches_from_ = kForever;
  retry_at_ = now + kTimeBeforeRetry;
  close_switches();
}

void ThreadWaits::close_switches() {
  for (auto& [id, thread] : threads_) {
    thread.switches.reset();
    thread.preempted_at.reset();
  }
}

// Returns false if records were lost.
bool ThreadWaits::read_switches(Thread& thread, std::vector<Stop>& stops) {
  bool is_whole = true;
  if (!thread.switches) return is_whole;
  thread.switches->drain([&](const perf_event_header& header, ByteCursor record) {
    const std::optional<Nanos> since = std::exchange(thread.preempted_at, std::nullopt);
    is_whole = is_whole && header.type != PERF_RECORD_LOST;
    if (header.type != PERF_RECORD_SWITCH) return;

    const Nanos time = record.fixed<Nanos>() + clock_shift_;
    if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0) {
      if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0) thread.preempted_at = time;
      --switch_credit_;
    } else if (since && time - *since >= kShortestExactWait) {
      stops.push_back({.start = *since, .end = time, .kind = Kind::preempted, .thread = thread.inner});
      thread.placed += time - *since;
    }
  });
  return is_whole;
}

// A fault is counted as it ends, and may have begun at any time since the thread last ran.
void ThreadWaits::read_paging(const std::string& id, Thread& thread, Stop window, Paging paging,
                              std::vector<Stop>& stops) const {
  std::int64_t faults = 0;
  if (paging.has_faults) {
    const std::int64_t total = TaskStat(process_.read("task/" + id + "/stat")).major_faults;
    faults = total - std::exchange(thread.faults, total);
  }
  const Nanos most = std::max(faults * kLongestFault, paging.stalled);
  if (thread.active_from < window.start - (window.end - window.start) * 3 / 2) {
    window.start = std::max(thread.active_from, window.start - most);
    window.ran += thread.active_ran;
  }
  // The kernel's own work on a fault counts as the thread's CPU time, and with a fast disk it is most of the
  // fault.
  window.ran -= std::min(faults * kMostWorkForAFault,
                         static_cast<Nanos>(paging.kernel_share * static_cast<double>(window.ran)));
  window.length = std::min(most, window.end - window.start - window.ran);
  if (window.length >= kShortestCountedWait) stops.push_back(window);
}

void ThreadWaits::spend_credit() {
  const Nanos now = monotonic_now();
  const double earned = kSwitchesPerSecond * in_seconds(now - std::exchange(credited_at_, now));
  switch_credit_ = std::min(switch_credit_ + earned, kSwitchesInATurn);
  if (switch_credit_ < 0 && !std::exchange(is_resting_, true)) close_switches();
}

std::optional<Nanos> ThreadWaits::poll(Nanos from, Paging paging, std::vector<Stop>& stops) {
  std::optional<Nanos> longest;
  bool has_lost = false;
  for (auto& [id, thread] : threads_) {
    const std::string text = thread.counters.read();
    has_lost |= !read_switches(thread, stops);
    const Nanos total = number_at(text, 0);
    if (total == 0) continue;
    const Nanos ran = total - std::exchange(thread.ran, total);
    const Nanos waited = number_at(text, 1) - std::exchange(thread.waited, number_at(text, 1));
    longest = std::max(longest.value_or(0), waited);
    if (ran == 0 && waited == 0) continue;
    const Nanos now = monotonic_now();

    // A switch that came after the counter was read is owed to the next reading.
    const Nanos unplaced = waited - std::exchange(thread.placed, std::max<Nanos>(0, thread.placed - waited));
    has_unplaced_wait_ = has_unplaced_wait_ || unplaced >= kWaitWorthPlacing;
    if (unplaced >= kShortestCountedWait)
      stops.push_back({from - unplaced, now, unplaced, ran, Kind::preempted, thread.inner});
    if (paging.has_faults || paging.stalled > 0)
      read_paging(id, thread, {from, now, 0, ran + waited, Kind::paging, thread.inner}, paging, stops);
    thread.active_from = from;
    thread.active_ran = ran + waited;
  }
  // A ring overflows only in a burst of switches, so the turn ends as if it had spent its credit.
  if (has_lost) {
    lost_at_ = monotonic_now();
    switch_credit_ = std::min(switch_credit_, -kSwitchesInATurn);
  }
  spend_credit();
  return longest;
}

std::string ThreadWaits::shortfall_since(Nanos time) const {
  if (!has_switches_since(time)) return shortfall_;
  return lost_at_ >= time ? "counters stand in for some context switches, which were lost" : "";
}

std::vector<ThreadId> ThreadWaits::threads() const {
  std::vector<ThreadId> ids;
  ids.reserve(threads_.size());
  for (const auto& [id, thread] : threads_) ids.push_back(thread.inner);
  return ids;
}

}  // namespace longpole
