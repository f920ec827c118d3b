#include "runtimes/dotnet/requests/flow_tracker.h"

#include <algorithm>
#include <utility>

#include "base/inline.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kPoolSilence = 20 * kMillisecond;
constexpr Nanos kMoment = 200 * kMicrosecond;
constexpr int kRequestsInSilence = 3;

template <class Table>
Table& with_room(Table& table) {
  if (table.size() >= FlowTracker::kMaxPending) table.clear();
  return table;
}

template <class Table>
typename Table::mapped_type take(Table& table, typename Table::key_type key) {
  const auto known = table.find(key);
  if (known == table.end()) return {};
  const auto value = known->second;
  table.erase(known);
  return value;
}

}  // namespace

LONGPOLE_INLINE inline FlowTracker::Thread& FlowTracker::thread_of(const Occurrence& at) {
  if (threads_.size() >= kMaxThreads) {
    threads_.clear();
    history_.states.clear();
  }
  Thread& thread = threads_[at.thread];
  if (thread.role == ThreadRole::unknown && at.stack != StackId::none) {
    thread.role = history_.traits.of(at.stack).role;
    if (thread.role == ThreadRole::pool) history_.states.note_pool_thread(at.thread);
  }
  return thread;
}

LONGPOLE_INLINE inline StepId FlowTracker::add(Thread& thread, const Occurrence& at, const Step& details) {
  // Only a thread in a work item or a continuation is known to be busy. Any other may be
  // parked between its events.
  const bool is_at_work = thread.item != StepId::none || !thread.continuations.empty();
  const StepId id = history_.steps.add(details);
  Step& step = history_.steps.newest();
  step.time = at.time;
  step.activity = at.activity;
  step.thread = at.thread;
  step.stack = at.stack;
  step.previous = is_at_work ? thread.last : StepId::none;
  history_.states.on_event(at.thread, at.time);
  thread.has_set_timer = false;
  const bool goes_on = details.hands_off() || details.type == StepType::client_call ||
                       details.type == StepType::lock_begin || details.type == StepType::lock_end;
  if (!goes_on) {
    thread.busy_since = at.time;
    thread.call = ClientCallId::none;
  }
  return thread.last = id;
}

void FlowTracker::on_socket_thread(ThreadId thread) {
  with_room(socket_threads_).insert(thread);
}

// With no stacks and no names of threads, the socket thread is known by queueing the same poller again and
// again. The timer thread does that too, but is unmasked when its first timer fires.
void FlowTracker::guess_role(Thread& thread, const Occurrence& at, std::uint64_t item) {
  const bool repeats = std::exchange(thread.last_item, item) == item && at.activity == 0;
  const bool may_guess =
      socket_threads_.empty() && history_.states.is_on_demand() && at.stack == StackId::none;
  if (may_guess ? repeats : socket_threads_.contains(at.thread)) thread.role = ThreadRole::sockets;
}

void FlowTracker::on_enqueue_sighted(const Occurrence& at, std::uint64_t item) {
  Thread& thread = thread_of(at);
  const auto queued = queued_.find(item);
  if (Step* step = queued != queued_.end() && queued->second == thread.last ? history_.steps.find(thread.last)
                                                                            : nullptr) {
    step->stack = at.stack;
  } else {
    thread.sighted_item = item;
    thread.sighted_enqueue = at.stack;
  }
}

void FlowTracker::on_enqueue(const Occurrence& at, std::uint64_t item) {
  Thread& thread = thread_of(at);
  if (thread.role == ThreadRole::unknown) guess_role(thread, at, item);
  const bool was_sighted = std::exchange(thread.sighted_item, 0) == item && item != 0;
  const bool is_from_sockets = thread.role == ThreadRole::sockets;
  if (is_from_sockets) {
    with_room(pollers_).insert(item);
    history_.sockets.on_empty(at.time);
  }
  StepId& queued = with_room(queued_)[item];
  if (pollers_.contains(item)) {
    // Whoever queues the poller, what it finds came from the network.
    queued = history_.steps.add({.time = at.time,
                                 .thread = at.thread,
                                 .detail = is_from_sockets ? 0U : 1U,
                                 .type = StepType::enqueue,
                                 .source = Kind::network});
    return;
  }
  Step* poll = thread.polls ? history_.steps.find(thread.item) : nullptr;
  queued = add(thread, at,
               {.from = poll != nullptr && thread.continuations.empty() ? thread.item : StepId::none,
                .detail = poll == nullptr ? 0 : poll->detail++,
                .type = StepType::enqueue,
                .source = thread.role == ThreadRole::timers ? Kind::sleep : Kind::other});
  if (was_sighted) history_.steps.find(queued)->stack = thread.sighted_enqueue;
}

Nanos FlowTracker::on_dequeue(const Occurrence& at, std::uint64_t item) {
  Thread& thread = thread_of(at);
  if (std::exchange(thread.role, ThreadRole::pool) != ThreadRole::pool)
    history_.states.note_pool_thread(at.thread);
  last_dequeue_ = at.time;
  requests_since_dequeue_ = 0;
  thread.last = StepId::none;
  thread.continuations.clear();
  thread.polls = pollers_.contains(item);
  thread.has_ended_task = false;
  if (queued_.size() > pool_peak_.queued) {
    const auto is_in_pool = [](const auto& each) { return each.second.role == ThreadRole::pool; };
    pool_peak_ = {queued_.size(), static_cast<std::uint64_t>(std::ranges::count_if(threads_, is_in_pool))};
  }
  const StepId queued = take(queued_, item);
  thread.item =
      add(thread, at,
          {.from = queued, .type = StepType::dequeue, .source = thread.polls ? Kind::network : Kind::other});
  const Step* enqueue = history_.steps.find(queued);
  const Nanos queued_for = enqueue == nullptr ? 0 : at.time - enqueue->time;
  if (thread.polls && history_.has_one_poller) history_.sockets.on_turn(at.time, queued_for);
  return queued_for;
}

void FlowTracker::on_timer_set(const Occurrence& at, std::uint64_t timer, Nanos delay) {
  with_room(timers_due_)[timer] = at.time + delay;
  thread_of(at).has_set_timer = true;
}

void FlowTracker::on_timer_fired(const Occurrence& at, std::uint64_t timer) {
  const Step* item = history_.steps.find(thread_of(at).item);
  if (const Step* queued = item == nullptr ? nullptr : history_.steps.find(item->from)) {
    Thread* source = threads_.find(queued->thread);
    if (source != nullptr && source->role == ThreadRole::unknown) source->role = ThreadRole::timers;
  }
  const Nanos due = take(timers_due_, timer);
  const Nanos late = due == 0 ? kForever : std::max<Nanos>(at.time - due, 0);
  add(thread_of(at), at,
      {.detail = static_cast<std::uint64_t>(late), .type = StepType::timer_fired, .source = Kind::sleep});
}

// When tracing is split into two sessions, both report the start of a wait, and only one copy has a stack.
bool FlowTracker::is_second_copy(Thread& thread, const Occurrence& at, std::uint32_t task) {
  Step* first =
      thread.wait == thread.last && thread.wait_task == task ? history_.steps.find(thread.last) : nullptr;
  if (first == nullptr || thread.wait_has_stack == (at.stack != StackId::none)) return false;
  if (first->type == StepType::block_begin) {
    if (at.stack != StackId::none) first->stack = at.stack;
    history_.states.on_blocked(at.thread, at.time, first->stack);
  } else {
    name_await(thread, at.stack);
  }
  thread.wait = StepId::none;
  return true;
}

// A request that has to wait returns through its callers, and each awaits in turn. Those that await after a
// dispatcher has returned are middleware, which waits for nothing of its own.
void FlowTracker::name_await(Thread& thread, StackId stack) {
  if (stack == StackId::none) return;
  Step& await = *history_.steps.find(thread.wait);
  const std::uint32_t dispatchers = history_.traits.of(stack).dispatchers;
  const bool is_caller = await.previous != StepId::none && await.previous == thread.named_await;
  thread.awaits_pipeline = is_caller && (thread.awaits_pipeline || dispatchers < thread.dispatchers);
  thread.named_await = thread.wait;
  thread.dispatchers = dispatchers;
  if (history_.traits.of(stack).is_in_client) await.awaited = Kind::network;
  await.stack = history_.sites.inside_middleware(stack);
  if (await.awaited != Kind::sleep) await.stack = history_.sites.outside_relays(await.stack);
  if (thread.awaits_pipeline) await.stack = StackId::none;
}

void FlowTracker::on_client_call(const Occurrence& at, ClientCallId call) {
  Thread& thread = thread_of(at);
  add(thread, at, {.call = call, .type = StepType::client_call});
  thread.call = call;
  thread.last_waiter = 0;
}

StepId FlowTracker::on_wait_begin(const Occurrence& at, std::uint32_t task, std::uint32_t waiter,
                                  bool blocks) {
  Thread& thread = thread_of(at);
  if (is_second_copy(thread, at, task)) return StepId::none;
  thread.wait_has_stack = at.stack != StackId::none;
  thread.wait_task = task;
  thread.is_blocked = blocks;
  if (blocks) {
    thread.wait = add(thread, at, {.type = StepType::block_begin});
    history_.states.on_blocked(at.thread, at.time, at.stack);
    with_room(blocked_on_).try_emplace(task);
    return StepId::none;
  }
  const std::uint32_t callee = std::exchange(thread.last_waiter, waiter);
  if (callee != 0 && callee != task) thread.call = ClientCallId::none;
  Waiters& waiters = with_room(awaited_)[task];
  thread.wait = add(thread, at,
                    {.from = waiters.last,
                     .call = thread.call,
                     .type = StepType::await_begin,
                     .awaited = thread.has_set_timer ? Kind::sleep : Kind::channel});
  waiters = {thread.wait, waiters.count + 1};
  name_await(thread, at.stack);
  return thread.wait;
}

StepId FlowTracker::on_wait_end(const Occurrence& at, std::uint32_t task) {
  Thread& thread = thread_of(at);
  if (thread.wait_task == task && std::exchange(thread.is_blocked, false)) {
    const StepId task_end = take(blocked_on_, task);
    const Step* before = history_.steps.find(thread.last);
    // If another step came since the block began, the thread ran the task itself and did not wait.
    if (before == nullptr || before->type != StepType::block_begin) return StepId::none;
    return add(thread, at, {.from = task_end, .type = StepType::block_end});
  }
  StepId last_waiter{};
  if (const auto waiters = awaited_.find(task); waiters != awaited_.end()) {
    last_waiter = waiters->second.last;
    if (--waiters->second.count == 0) awaited_.erase(waiters);
  }
  for (Step* waiter = history_.steps.find(last_waiter); waiter != nullptr && !waiter->is_over;
       waiter = history_.steps.find(waiter->from)) {
    waiter->is_over = true;
  }
  if (const Step* begin =
          thread.polls && thread.continuations.empty() ? history_.steps.find(last_waiter) : nullptr)
    history_.sockets.on_call_ended(at.time - begin->time);
  const StepId step = add(thread, at, {.from = last_waiter, .type = StepType::await_end});
  if (thread.continuations.size() == kMaxNesting) thread.continuations.clear();
  thread.continuations.push_back({task, step});
  return step;
}

void FlowTracker::on_continuation_end(const Occurrence& at, std::uint32_t task) {
  Thread& thread = thread_of(at);
  std::vector<Continuation>& open = thread.continuations;
  const auto ended =
      std::find_if(open.rbegin(), open.rend(), [task](Continuation each) { return each.task == task; });
  if (ended == open.rend()) return;
  if (thread.polls && ended + 1 == open.rend()) {
    // The poller's next socket may have become ready only just now, so this work did not hold it up.
    thread.last = StepId::none;
    add(thread, at,
        {.detail = index_of(thread.item), .type = StepType::continuation_end, .source = Kind::network});
  } else {
    add(thread, at, {.from = ended->began, .type = StepType::continuation_end});
  }
  open.erase(ended.base() - 1, open.end());
}

void FlowTracker::on_task_completed(const Occurrence& at, std::uint32_t task) {
  thread_of(at).has_ended_task = true;
  if (const auto blocked = blocked_on_.find(task); blocked != blocked_on_.end()) {
    blocked->second = add(thread_of(at), at, {.type = StepType::task_end});
  }
}

void FlowTracker::on_contention_start(const Occurrence& at, std::uint64_t lock, ThreadId owner) {
  Thread& thread = thread_of(at);
  // A thread that wakes from a wait for a task can meet the waker in the task's own lock. That is part of the
  // wait.
  if (thread.is_blocked && history_.traits.of(at.stack).signs.lock == WaitOn::task) return;
  thread.contention = add(thread, at, {.detail = lock, .type = StepType::lock_begin});
  history_.states.on_blocked(at.thread, at.time, at.stack);
  thread.lock_owner = owner;
  if (lock != 0) history_.owners.note(lock, {at.time, owner});
}

Nanos FlowTracker::on_contention_stop(const Occurrence& at) {
  Thread& thread = thread_of(at);
  const StepId began = std::exchange(thread.contention, {});
  const Step* begin = history_.steps.find(began);
  if (begin == nullptr) return 0;
  const Nanos waited = at.time - begin->time;
  if (begin->detail != 0) history_.owners.note(begin->detail, {at.time, at.thread});
  if (thread.lock_owner != ThreadId::none && history_.states.is_on_demand())
    history_.inference.on_lock_held(thread.lock_owner, begin->time, at.time, begin->detail);
  add(thread, at, {.from = began, .type = StepType::lock_end});
  return waited;
}

void FlowTracker::on_sample(const Occurrence& at, bool in_native_code) {
  thread_of(at);
  history_.states.on_sample(at.thread, at.time, at.stack, in_native_code);
}

StepId FlowTracker::on_request(const Occurrence& at, StepType type) {
  // Requests come through the pool. If several arrive with no pool events, those events have been turned off.
  if (type == StepType::request_start && last_dequeue_ < at.time - kPoolSilence &&
      ++requests_since_dequeue_ == kRequestsInSilence) {
    forget();
  }
  return add(thread_of(at), at, {.type = type});
}

bool FlowTracker::has_just_resumed(const Occurrence& at) const {
  const Thread* known = threads_.find(at.thread);
  if (known == nullptr || known->continuations.empty()) return false;
  const Step* resumed = history_.steps.find(known->continuations.back().began);
  return resumed != nullptr && at.time - resumed->time < kMoment;
}

Nanos FlowTracker::busy_since(const Occurrence& at) const {
  const Thread* known = threads_.find(at.thread);
  return known == nullptr || known->busy_since == 0 ? at.time : known->busy_since;
}

// No event marks the end of a work item, so a thread that is idle is told by its last step.
std::vector<FlowTracker::HeldThread> FlowTracker::held_threads_since(Nanos time) const {
  std::vector<HeldThread> held;
  for (const auto& [id, thread] : threads_) {
    const Step* last = history_.steps.find(thread.last);
    if (last == nullptr || last->time > time || last->hands_off() ||
        last->type == StepType::continuation_end || last->type == StepType::task_end ||
        last->type == StepType::timer_fired)
      continue;
    if (last->type == StepType::dequeue)
      last = thread.has_ended_task ? nullptr : history_.steps.find(last->from);
    if (last != nullptr) held.push_back({id, thread.last, last->activity});
  }
  return held;
}

std::vector<StepId> FlowTracker::queued_work() const {
  std::vector<StepId> enqueues;
  enqueues.reserve(queued_.size());
  for (const auto& [item, enqueue] : queued_) enqueues.push_back(enqueue);
  return enqueues;
}

void FlowTracker::forget() {
  last_dequeue_ = kForever;
  threads_.clear();
  queued_.clear();
  timers_due_.clear();
  awaited_.clear();
  blocked_on_.clear();
  history_.inference.forget();
  history_.sockets.forget();
  history_.pauses.abandon();
  // Requests that wait to be walked still need these, and they say nothing of a time far from their own.
  if (history_.states.is_on_demand()) return;
  history_.states.clear();
  history_.owners.clear();
}

}  // namespace longpole::dotnet
