#include "runtimes/dotnet/walk/thread_states.h"

#include <algorithm>
#include <map>

namespace longpole::dotnet {
namespace {

constexpr Nanos kInstants = 5;
// On a busy host, samples can come this much later than their nominal millisecond.
constexpr Nanos kSampleReach = 20 * kMillisecond;
// The pool lets an idle thread go after this long.
constexpr Nanos kPoolThreadTimeout = 20 * kSecond;

void close_open_state(std::deque<ThreadState>& states, Nanos time) {
  if (!states.empty() && states.back().last == kForever) states.back().last = time;
}

}  // namespace

void ThreadStates::on_sample(ThreadId thread, Nanos time, StackId stack, Kind kind) {
  has_samples_ = true;
  Thread& known = threads_[thread];
  close_open_state(known.states, time);
  if (known.can_extend && known.states.back().stack == stack && known.states.back().kind == kind) {
    known.states.back().last = time;
    return;
  }
  known.can_extend = true;
  add(known, {time, time, stack, kind});
}

void ThreadStates::on_blocked(ThreadId thread, Nanos time, StackId stack) {
  on_event(thread, time);
  add(threads_[thread], {time, kForever, stack, Kind::lock});
}

void ThreadStates::on_event(ThreadId thread, Nanos time) {
  Thread& known = threads_[thread];
  close_open_state(known.states, time);
  known.can_extend = false;
  known.last_event = time;
}

void ThreadStates::clear() {
  threads_.clear();
  count_ = 0;
}

void ThreadStates::add(Thread& thread, const ThreadState& state) {
  thread.states.push_back(state);
  if (++count_ <= kMaxStates) return;
  for (auto& [id, each] : threads_) {
    const std::size_t dropped = each.states.size() / 2;
    each.states.erase(each.states.begin(), each.states.begin() + static_cast<std::ptrdiff_t>(dropped));
    count_ -= dropped;
  }
}

void ThreadStates::between(ThreadId thread, Nanos from, Nanos until, std::vector<ThreadState>& states) const {
  states.clear();
  const auto known = threads_.find(thread);
  if (known == threads_.end()) return;
  const std::deque<ThreadState>& all = known->second.states;
  auto next =
      std::ranges::partition_point(all, [until](const ThreadState& each) { return each.first < until; });
  for (; next != all.begin() && next[-1].last > from; --next) {
    const Nanos last = states.empty() ? until : std::min(next[-1].last, states.back().last);
    if (!states.empty()) states.back().first = last;
    states.push_back({from, last, next[-1].stack, next[-1].kind});
  }
}

std::optional<CpuHogs::Hog> ThreadStates::hog(Nanos from, Nanos until) const {
  struct Tally {
    int sightings = 0;
    ThreadState state;
  };
  std::map<FunctionId, Tally> by_function;
  int total = 0;
  for (const auto& [id, thread] : threads_) {
    for (Nanos instant = 0; thread.is_pool && instant < kInstants; ++instant) {
      const Nanos time = from + (until - from) / (2 * kInstants) * (2 * instant + 1);
      const auto state = std::ranges::partition_point(
          thread.states, [time](const ThreadState& each) { return each.last < time; });
      const bool is_seen =
          state != thread.states.end() && state->first <= (has_samples_ ? time + kSampleReach : time);
      if (is_seen || (!has_samples_ && thread.last_event > time - kPoolThreadTimeout)) ++total;
      // Work that a thread started only after the wait cannot have caused it.
      if (!is_seen || state->first > until || !traits_.is_owned(state->stack)) continue;
      Tally& tally = by_function[traits_.best_owned_function(state->stack)];
      if (++tally.sightings == 1 || state->stack < tally.state.stack) tally.state = *state;
    }
  }
  const auto most =
      std::ranges::max_element(by_function, {}, [](const auto& entry) { return entry.second.sightings; });
  if (most == by_function.end() || 2 * most->second.sightings < total) return std::nullopt;
  return Hog{most->second.state.kind, most->second.state.stack};
}

}  // namespace longpole::dotnet
