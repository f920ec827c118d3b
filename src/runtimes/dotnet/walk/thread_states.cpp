#include "runtimes/dotnet/walk/thread_states.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <utility>

#include "runtimes/dotnet/walk/recent_search.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kInstants = 5;
constexpr Nanos kLeastOfAUsualSpender = 50 * kMillisecond;
// On a busy host, samples can come this much later than they should.
constexpr Nanos kSampleReach = 20 * kMillisecond;
// With no sample of any thread for longer, the kernel may have been sampling none.
constexpr Nanos kLongestGapInCpuSampling = 300 * kMillisecond;
// The pool lets an idle thread go after this long.
constexpr Nanos kPoolThreadTimeout = 20 * kSecond;

// The states that overlap the interval, newest first.
auto overlapping(const std::vector<ThreadState>& all, Nanos from, Nanos until) {
  const auto end = recent_partition_point(all.begin(), all.end(),
                                          [until](const ThreadState& each) { return each.first < until; });
  const auto begin =
      recent_partition_point(all.begin(), end, [from](const ThreadState& each) { return each.last <= from; });
  return std::ranges::subrange(std::make_reverse_iterator(end), std::make_reverse_iterator(begin));
}

}  // namespace

void ThreadStates::on_sample(ThreadId thread, Nanos time, StackId stack, bool in_native_code) {
  has_samples_ = true;
  add_sample(thread, {.first = time,
                      .last = time,
                      .stack = stack,
                      .kind = in_native_code ? traits_.of(stack).in_native_code : Kind::running,
                      .is_outside_managed_code = in_native_code});
}

void ThreadStates::on_cpu_sample(ThreadId thread, Nanos time, StackId stack, Nanos period) {
  cpu_period_ = period;
  if (cpu_sampled_.size() == kMaxStates) cpu_sampled_.pop_front();
  if (cpu_sampled_.empty() || time - cpu_sampled_.back().second > kLongestGapInCpuSampling)
    cpu_sampled_.emplace_back(time, time);
  cpu_sampled_.back().second = time;
  add_sample(thread, {.first = time, .last = time, .stack = stack, .is_from_kernel = true});
}

void ThreadStates::add_sample(ThreadId thread, const ThreadState& sample) {
  Thread& known = threads_[thread];
  if (sample.kind == Kind::lock) name_block(known, sample.stack);
  // A thread that waits for a lock spins a little, which does not end its wait.
  if (sample.is_from_kernel && !known.states.empty() && known.states.back().last == kForever) return;
  close_open_state(known.states, sample.first);
  ThreadState* last = known.can_extend ? &known.states.back() : nullptr;
  if (last != nullptr && last->stack == sample.stack && last->kind == sample.kind &&
      (!is_on_demand_ || sample.first - last->last <= reach_of(*last))) {
    last->last = sample.first;
    last->is_outside_managed_code &= sample.is_outside_managed_code;
    return;
  }
  known.can_extend = true;
  add(known.states, sample);
}

void ThreadStates::add_inferred(ThreadId thread, ThreadState state) {
  std::vector<ThreadState>& inferred = threads_[thread].inferred;
  if (!inferred.empty()) state.first = std::max(state.first, inferred.back().last);
  state.evidence = Evidence::inferred;
  if (state.first < state.last) add(inferred, state);
}

void ThreadStates::on_blocked(ThreadId thread, Nanos time, StackId stack) {
  on_event(thread, time);
  Thread& known = threads_[thread];
  known.was_blocked = true;
  if (is_on_demand_) add(known.blocks, {time, kForever, StackId::none, Kind::lock});
  name_block(known, stack);
  if (stack != StackId::none || !is_on_demand_) add(known.states, {time, kForever, stack, Kind::lock});
}

void ThreadStates::name_block(Thread& thread, StackId stack) {
  if (thread.blocks.empty() || traits_.of(stack).signs.lock != WaitOn::task) return;
  ThreadState& block = thread.blocks.back();
  if (block.last != kForever || block.stack != StackId::none) return;
  block.stack = stack;
  if (usual_block_lead_ == 0) usual_block_ = stack;
  usual_block_lead_ +=
      traits_.best_owned_function(stack) == traits_.best_owned_function(usual_block_) ? 1 : -1;
}

void ThreadStates::clear() {
  threads_.clear();
  count_ = 0;
}

void ThreadStates::add(std::vector<ThreadState>& states, const ThreadState& state) {
  states.push_back(state);
  if (++count_ <= kMaxStates) return;
  for (auto& [id, thread] : threads_) {
    for (std::vector<ThreadState>* each : {&thread.states, &thread.inferred, &thread.blocks}) {
      const std::size_t dropped = each->size() / 2;
      each->erase(each->begin(), each->begin() + static_cast<std::ptrdiff_t>(dropped));
      each->shrink_to_fit();
      count_ -= dropped;
    }
  }
}

// After a longer gap, the thread did something else or the sampler was off.
Nanos ThreadStates::reach_of(const ThreadState& state) const {
  return state.is_from_kernel ? 5 * cpu_period_ / 2 : std::max(kSampleReach, 5 * sample_period_ / 2);
}

bool ThreadStates::sampled_cpu(Nanos from, Nanos until) const {
  const auto run = std::ranges::partition_point(
      cpu_sampled_, [until](const auto& each) { return each.second + kLongestGapInCpuSampling < until; });
  return run != cpu_sampled_.end() && run->first <= from;
}

bool ThreadStates::covers(ThreadId thread, Nanos from, Nanos until) const {
  const Thread* known = threads_.find(thread);
  if (known == nullptr) return false;
  Nanos seen = 0;
  Nanos next = until;
  for (const ThreadState& state : overlapping(known->states, from, until)) {
    const Nanos own = state.is_from_kernel ? cpu_period_ : sample_period_;
    const Nanos first = std::max(state.first, from);
    seen += (state.last >= next - reach_of(state) ? next : state.last + own) - first;
    next = first;
  }
  return 2 * seen >= until - from;
}

void ThreadStates::between(ThreadId thread, Nanos from, Nanos until, std::vector<ThreadState>& states) const {
  states.clear();
  const Thread* known = threads_.find(thread);
  if (known == nullptr) return;
  auto seen = overlapping(known->states, from, until);
  const bool is_patchy = is_on_demand_ && until - from >= kLongSilence && !covers(thread, from, until);
  if (const auto inferred = overlapping(known->inferred, from, until);
      !inferred.empty() && (is_patchy || seen.empty()))
    seen = inferred;

  // Each state starts out reaching back to `from`, and ends the one that was added before it.
  const auto add_until = [&](Nanos last, ThreadState state) {
    state.last = states.empty() ? until : std::min(last, states.back().last);
    state.first = from;
    if (!states.empty()) states.back().first = state.last;
    states.push_back(state);
  };
  const ThreadState unseen{.evidence = Evidence::next_event};
  Nanos next = until;
  for (const ThreadState& state : seen) {
    if (is_patchy && state.last < next - kLongSilence) add_until(next, unseen);
    add_until(state.last, state);
    next = std::max(from, state.first - (state.is_from_kernel ? cpu_period_ : 0));
  }
  if (is_patchy && !states.empty() && next - from > kLongSilence) add_until(next, unseen);
}

std::map<ThreadId, ThreadState> ThreadStates::standing(Nanos from) const {
  std::map<ThreadId, ThreadState> all;
  for (const auto& [id, thread] : threads_) {
    const Nanos quiet_since = std::max(from, thread.last_event);
    const auto seen = overlapping(thread.states, quiet_since, kForever);
    const auto last =
        std::ranges::find_if(seen, [](const ThreadState& each) { return each.stack != StackId::none; });
    if (last == seen.end()) continue;
    const auto other = std::find_if(last, seen.end(), [&](const ThreadState& each) {
      return each.stack != StackId::none &&
             traits_.best_owned_function(each.stack) != traits_.best_owned_function(last->stack);
    });
    ThreadState& state = all[id] = *last;
    state.first = other == seen.end() ? quiet_since : other->last;
  }
  return all;
}

const ThreadState* ThreadStates::state_at(const Thread& thread, Nanos time) const {
  const auto within = [time](const std::vector<ThreadState>& states,
                             const auto& reach) -> const ThreadState* {
    const auto state = recent_partition_point(states.begin(), states.end(),
                                              [time](const ThreadState& each) { return each.last < time; });
    return state != states.end() && state->first <= time + reach(*state) ? &*state : nullptr;
  };
  if (const ThreadState* inferred = within(thread.inferred, [](const ThreadState& /*state*/) { return 0; }))
    return inferred;
  return within(thread.states, [this](const ThreadState& state) {
    return has_samples_ || state.is_from_kernel ? reach_of(state) : 0;
  });
}

std::optional<ThreadState> ThreadStates::activity_at(const Thread& thread, Nanos time) const {
  if (const ThreadState* state = state_at(thread, time)) return *state;
  const auto blocks = overlapping(thread.blocks, time, time + 1);
  if (blocks.empty()) return std::nullopt;
  ThreadState block = blocks.front();
  if (block.stack == StackId::none && usual_block_lead_ > 0) block.stack = usual_block_;
  return block;
}

std::optional<Holder> ThreadStates::holder_for(ThreadId waiter, const ThreadState& wait) const {
  if (wait.evidence == Evidence::inferred) return wait.holder;
  if (wait.last - wait.first < kLongSilence) return std::nullopt;
  const WaitOn wait_on = traits_.of(wait.stack).signs.wait_on(wait.kind);
  if (!traits_of(wait_on).is_pool) return std::nullopt;
  const auto function_at = [this](const Thread& thread, Nanos time) {
    const ThreadState* state = state_at(thread, time);
    return state == nullptr || !traits_.is_users(state->stack) ? FunctionId::none
                                                               : traits_.best_owned_function(state->stack);
  };
  std::optional<Holder> found;
  for (const auto& [id, thread] : threads_) {
    const ThreadState* state = id == waiter ? nullptr : state_at(thread, (wait.first + wait.last) / 2);
    if (state == nullptr || !traits_.is_users(state->stack)) continue;
    const WaitOn own = traits_.of(state->stack).signs.wait_on(state->kind);
    const FunctionId function = traits_.best_owned_function(state->stack);
    const bool fits = own != wait_on && function_at(thread, wait.first + sample_period_) == function &&
                      function_at(thread, wait.last - kLongSilence) == function &&
                      function_at(thread, wait.last + sample_period_) != function;
    if (!fits) continue;
    if (found && traits_.best_owned_function(found->stack) != function) return std::nullopt;
    found = Holder{state->kind, state->stack, own};
  }
  return found;
}

StackId ThreadStates::spender(Nanos from, Nanos until) const {
  if (const std::optional<StackId> seen = leading_job(from, until, (until - from) / 2)) return *seen;
  if (std::exchange(usual_spender_at_, count_) != count_)
    usual_spender_ = leading_job(0, kForever, kLeastOfAUsualSpender).value_or(StackId::none);
  return usual_spender_;
}

std::optional<StackId> ThreadStates::leading_job(Nanos from, Nanos until, Nanos least) const {
  struct Use {
    Nanos time = 0;
    std::pair<Nanos, StackId> longest;
  };
  const StackTable& stacks = traits_.stacks();
  std::map<FunctionId, Use> by_job;
  Nanos total = 0;
  for (const auto& [id, thread] : threads_) {
    for (const ThreadState& state : overlapping(thread.states, from, until)) {
      // The runtime's sampler often takes an idle thread for one that runs.
      if (state.kind != Kind::running || (!state.is_from_kernel && !traits_.is_owned(state.stack))) continue;
      const Nanos time = std::min(state.last, until) - std::max(state.first, from) +
                         (state.is_from_kernel ? cpu_period_ : sample_period_);
      FunctionId job{};
      for (StackId frame = state.stack; frame != StackId::none; frame = stacks.caller(frame))
        job = stacks.owner(frame) == Owner::user ? stacks.function(frame) : job;
      Use& use = by_job[job];
      use = {use.time + time, std::max(use.longest, {time, state.stack})};
      total += time;
    }
  }
  const auto most = std::ranges::max_element(by_job, {}, [](const auto& entry) { return entry.second.time; });
  if (most == by_job.end()) return std::nullopt;
  const bool is_one_job = most->first != FunctionId::none && most->second.time >= std::max(total / 2, least);
  return is_one_job ? most->second.longest.second : StackId::none;
}

std::optional<CpuHogs::Hog> ThreadStates::hog(Nanos from, Nanos until) const {
  struct Tally {
    int sightings = 0;
    ThreadState state;
  };
  std::map<FunctionId, Tally> by_function;
  int total = 0;
  int blocked = 0;
  for (const auto& [id, thread] : threads_) {
    for (Nanos instant = 0; thread.is_pool && instant < kInstants; ++instant) {
      const Nanos time = from + (until - from) / (2 * kInstants) * (2 * instant + 1);
      const std::optional<ThreadState> state = activity_at(thread, time);
      const bool is_seen = state.has_value();
      // A sampler that is always on sees every thread that is alive.
      const bool may_be_alive = thread.last_event > time - kPoolThreadTimeout &&
                                (is_on_demand_ ? thread.first_event <= time : !has_samples_);
      if (is_seen || may_be_alive) ++total;
      // Work that a thread started only after the wait cannot have caused it.
      if (!is_seen || state->first > until || !traits_.is_owned(state->stack)) continue;
      blocked += state->kind == Kind::running ? 0 : 1;
      Tally& tally = by_function[traits_.best_owned_function(state->stack)];
      if (++tally.sightings == 1 || state->stack < tally.state.stack) tally.state = *state;
    }
  }
  const auto most =
      std::ranges::max_element(by_function, {}, [](const auto& entry) { return entry.second.sightings; });
  if (most == by_function.end()) return std::nullopt;
  // Threads that block are the fault, even if they do so in several functions.
  const ThreadState& state = most->second.state;
  if (2 * (state.kind == Kind::running ? most->second.sightings : blocked) < total) return std::nullopt;
  return Hog{state.kind, state.stack, traits_.of(state.stack).signs.wait_on(state.kind)};
}

}  // namespace longpole::dotnet
