#include "runtimes/dotnet/walk/path_walker.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace longpole::dotnet {
namespace {

constexpr int kMaxStepsSearched = 1000;
constexpr int kMaxRunnersUp = 64;
constexpr std::ptrdiff_t kMaxSamplesAway = 100;

// A shorter time between two awaits is only the return from the first, and not work that overlapped it.
constexpr Nanos kNotableOverlap = 500 * kMicrosecond;
constexpr Nanos kNotableInCutStacks = 5 * kMillisecond;

}  // namespace

const Path& PathWalker::walk(const RequestSteps& request, Nanos end) {
  begin_path(end);
  hit_limit_ = false;
  in_cut_stacks_ = 0;
  const Step* start = history_.steps.find(request.start);
  const Step* stop = history_.steps.find(request.stop);
  lost_history_ = start == nullptr;

  explain(before(*stop, request.started, {}), request.started, {.activity = stop->activity});
  if (start != nullptr) explain({start->previous, request.started}, request.arrived, {});
  limit_gains(request.last_resumed);

  if (lost_history_) warnings_.add(Warning::history_dropped);
  if (hit_limit_) warnings_.add(Warning::path_too_complex);
  if (in_cut_stacks_ >= kNotableInCutStacks) warnings_.add(Warning::stacks_cut);
  return builder_.finish();
}

const Path& PathWalker::walk_unfinished(StepId last, const Link& state, ClientCallId call, Nanos start,
                                        Nanos end) {
  begin_path(end);
  const Step* step = history_.steps.find(last);
  const Nanos since = step == nullptr ? start : std::clamp(step->time, start, end);
  add({.call = call}, {.start = since, .end = end, .link = state, .paused = Paused::never});
  if (step != nullptr && state.calls_service())
    builder_.note_outgoing(start_of_call(*step).value_or(since), end);
  if (step != nullptr) explain({last, since}, start, {.activity = step->activity});
  return builder_.finish();
}

const Path& PathWalker::walk_await(StepId await_end, Nanos floor) {
  const Nanos end = history_.steps.find(await_end)->time;
  begin_path(end);
  explain({await_end, end}, floor, {});
  return builder_.finish();
}

// Adds segments that cover the time from `floor` to the cursor.
void PathWalker::explain(Cursor cursor, Nanos floor, Context context) {
  while (cursor.until > floor) {
    const Step* step = history_.steps.find(cursor.at);
    const bool is_too_much =
        builder_.size() >= SegmentBuilder::kMaxSize || context.depth >= SegmentBuilder::kMaxDepth;
    if (step == nullptr || is_too_much) {
      lost_history_ |= step == nullptr && cursor.at != StepId::none;
      hit_limit_ |= is_too_much;
      add_wait(context.source, floor, cursor.until, context);
      return;
    }
    add_running(*step, std::max(step->time, floor), cursor.until, context);
    if (step->time <= floor) return;
    cursor = step_back(cursor.at, *step, floor, context);
  }
}

// Explains what led up to the step, as far as the step itself tells.
PathWalker::Cursor PathWalker::step_back(StepId id, const Step& step, Nanos floor, Context& context) {
  if (step.hands_off() && step.activity != 0) context.activity = step.activity;
  if (step.source != Kind::other) context.source = step.source;
  context.thread = step.thread;
  if (step.stack != StackId::none) context.next_stack = step.stack;
  Cursor cursor;
  switch (step.type) {
    case StepType::dequeue: context.next_stack = StackId::none; return across_queue(step, floor, context);
    case StepType::timer_fired: return across_timer(step, floor, context);
    case StepType::await_end:
      resumed_on_path_.push_back(id);
      cursor = across_await(step, floor, context);
      context.completer = StackId::none;
      return cursor;
    case StepType::continuation_end: return across_continuation(step, floor, context);
    case StepType::block_end: return across_block(step, floor, context);
    case StepType::lock_end: return across_lock(step, floor, context);
    // Stop here: what another request, or its connection, did before that request began is irrelevant.
    case StepType::request_start: return {StepId::none, step.time};
    default: return before(step, floor, context);
  }
}

// A step with no known predecessor may be on a thread outside the pool, which only samples can follow.
PathWalker::Cursor PathWalker::before(const Step& step, Nanos floor, const Context& context) {
  const bool is_own_thread = step.previous == StepId::none && context.source == Kind::other;
  if (!is_own_thread) return {step.previous, step.time};
  add_other_thread(step.thread, floor, step.time, context);
  return {StepId::none, floor};
}

PathWalker::Cursor PathWalker::across_queue(const Step& dequeue, Nanos floor, const Context& context) {
  const Step* enqueue = history_.steps.find(dequeue.from);
  if (enqueue == nullptr) return {dequeue.from, dequeue.time};
  const Nanos since = std::min(enqueue->time, backlog_since(&dequeue));
  return {since < enqueue->time ? StepId::none : dequeue.from,
          add_queued(std::max(since, floor), dequeue.time, context)};
}

// When the sockets that a turn of the poller serves may have become ready. kForever if none had to wait.
Nanos PathWalker::backlog_since(const Step* poll) const {
  const SocketBacklog::Turn* turn =
      poll != nullptr && poll->source == Kind::network ? history_.sockets.turn_at(poll->time) : nullptr;
  return turn == nullptr ? kForever : turn->since;
}

// Queued work, like running work, cannot go on during a pause, so the pause is blamed for the overlap.
Nanos PathWalker::add_queued(Nanos start, Nanos end, const Context& context) {
  add(context.nesting, {.start = start,
                        .end = end,
                        .link = {.kind = Kind::runnable},
                        .paused = Paused::always,
                        .thread = context.thread});
  return start;
}

// One work item fires all the timers that are due, so it may have been queued before this timer was due.
PathWalker::Cursor PathWalker::across_timer(const Step& fired, Nanos floor, const Context& context) {
  const auto late = static_cast<Nanos>(fired.detail);
  if (late == kForever) return {fired.previous, fired.time};
  const Nanos due = fired.time - std::min(late, fired.time - floor);
  Context overdue = context;
  overdue.is_overdue = true;
  ++overdue.depth;
  explain({fired.previous, fired.time}, due, overdue);
  add_until_timer(floor, due, context);
  return {StepId::none, floor};
}

PathWalker::Cursor PathWalker::across_await(const Step& end, Nanos floor, Context& context) {
  StepId resume_at = waiter_of(end, context.activity);
  const Step* begin = history_.steps.find(resume_at);
  if (begin == nullptr) return before(end, floor, context);
  if (const StepId fork = fork_of(end.previous, *begin); fork != StepId::none) resume_at = fork;

  const Nanos start = std::max(history_.steps.find(resume_at)->time, floor);
  if (std::exchange(context.is_behind_holder, false) && context.nesting.release == StackId::none)
    context.nesting.release =
        begin->stands_for_callee ? history_.traits.stacks().caller(begin->stack) : begin->stack;
  const WaitOn held = held_thing(*begin, end);
  Context inner =
      inside(context, *begin, {.kind = held == WaitOn::unknown ? Kind::channel : Kind::lock, .wait_on = held},
             start, end.time);
  inner.completer = inner.next_stack = end.stack;
  if (begin->stands_for_callee && held == WaitOn::unknown)
    inner.nesting.link_for_work = context.nesting.link_for_work;
  if (held != WaitOn::unknown) {
    inner.is_behind_holder = true;
    inner.nesting.release = history_.stack_that_queued(end);
  }
  // Without the client's own event, each of a library's awaits would seem to begin a call.
  if (const std::optional<Nanos> began = start_of_call(*begin);
      began && began != context.nesting.call_began &&
      (begin->call != ClientCallId::none || !context.nesting.call_began)) {
    builder_.note_outgoing(*began, end.time);
    inner.nesting.call_began = began;
  }
  const bool is_call = begins_call(context, *begin);
  if (is_call) builder_.begin_call(begin->stack);
  explain(before(end, start, inner), start, inner);
  if (is_call) builder_.end_call();
  return {resume_at, start};
}

std::optional<Nanos> PathWalker::start_of_call(const Step& await_begin) const {
  const StackTraits traits = history_.traits.of(await_begin.stack);
  Link wait{.wait_on = await_begin.call == ClientCallId::none ? traits.signs.io : WaitOn::unknown};
  history_.calls.describe(await_begin.call, wait);
  if (!wait.calls_service() || !traits.awaits_in_library) return std::nullopt;
  if (await_begin.call == ClientCallId::none)
    return history_.calls.has_requests() ? std::nullopt : std::optional(await_begin.time);
  const Step* step = &await_begin;
  for (int searched = 0; step != nullptr && searched < kMaxStepsSearched; ++searched) {
    if (step->type == StepType::client_call) return step->time;
    step = history_.steps.find(step->previous);
  }
  return std::nullopt;
}

// What an await waits for someone else to give back, if anything.
WaitOn PathWalker::held_thing(const Step& begin, const Step& end) const {
  const WaitOn in_stack = history_.traits.of(begin.stack).signs.lock;
  if (in_stack == WaitOn::http_pool) return in_stack;
  if (begin.awaited != Kind::lock && !history_.is_ended_by_release(end)) return WaitOn::unknown;
  const WaitOn in_release = history_.traits.of(history_.stack_that_queued(end)).signs.lock;
  return std::max({WaitOn::semaphore, in_stack, in_release});
}

// A call is the outermost await in a library under the user's method, or an await of the user's that is not
// for another of the user's methods.
bool PathWalker::begins_call(const Context& outer, const Step& begin) const {
  StackTraitsTable& traits = history_.traits;
  if (!traits.is_users(begin.stack)) return false;
  return outer.await == nullptr || !traits.of(outer.await->stack).awaits_in_library ||
         traits.best_owned_function(outer.await->stack) != traits.best_owned_function(begin.stack);
}

// A thread that ran another task's continuation was busy only while it ran, so the walk does not follow what
// that continuation had waited for.
PathWalker::Cursor PathWalker::across_continuation(const Step& end, Nanos floor, const Context& context) {
  const Step* began = history_.steps.find(end.from);
  if (began == nullptr) {
    const Nanos since = backlog_since(history_.steps.find(id_at<StepId>(end.detail)));
    return {end.from, since == kForever ? end.time : add_queued(std::max(since, floor), end.time, context)};
  }
  Context inner = context;
  inner.next_stack = StackId::none;
  ++inner.depth;
  explain({end.previous, end.time}, std::max(began->time, floor), inner);
  return began->time <= floor ? Cursor{StepId::none, floor} : before(*began, floor, context);
}

PathWalker::Cursor PathWalker::across_block(const Step& end, Nanos floor, const Context& context) {
  const Step* begin = history_.steps.find(end.previous);
  if (begin == nullptr) return before(end, floor, context);
  const Nanos start = std::max(begin->time, floor);
  Step named = *begin;
  named.stack = stack_of_block(*begin, end.time, context);
  const Context inner =
      inside(context, named, {.kind = Kind::lock, .wait_on = WaitOn::task}, start, end.time);
  const Step* waker = history_.steps.find(end.from);
  const Nanos woken = waker == nullptr ? end.time : std::max(waker->time, start);
  add_wait(Kind::lock, woken, end.time, inner);
  explain({end.from, woken}, start, inner);
  return {end.previous, start};
}

// Where events have no stacks, a sample may show the call that blocked. Failing that, its method is known.
StackId PathWalker::stack_of_block(const Step& begin, Nanos end, const Context& context) {
  if (begin.stack != StackId::none || !history_.states.is_on_demand()) return begin.stack;
  history_.states.between(begin.thread, begin.time, end, states_);
  const auto sampled = std::ranges::find(states_, Kind::lock, &ThreadState::kind);
  return sampled == states_.end() ? context.next_stack : sampled->stack;
}

PathWalker::Cursor PathWalker::across_lock(const Step& end, Nanos floor, const Context& context) {
  const Step* begin = history_.steps.find(end.from);
  if (begin == nullptr) return {end.from, end.time};
  const Nanos start = std::max(begin->time, floor);
  const Context inner =
      inside(context, *begin, {.kind = Kind::lock, .wait_on = WaitOn::mutex}, start, end.time);
  const auto owners = history_.owners.before(begin->detail, end.time);
  Nanos until = end.time;
  for (auto owner = owners.rbegin(); owner != owners.rend() && until > start; ++owner) {
    const auto earlier = owner + 1;
    if (owner->time > start && earlier != owners.rend() && earlier->thread == owner->thread) continue;
    const Nanos since = std::max(owner->time, start);
    add_other_thread(owner->thread, since, until, inner);
    until = since;
  }
  add_wait(Kind::lock, start, until, inner);
  return {end.from, start};
}

// The end of a wait does not say which of a task's waiters it resumes.
StepId PathWalker::waiter_of(const Step& await_end, std::uint64_t activity) const {
  StepId id = await_end.from;
  for (int searched = 0; searched < kMaxStepsSearched; ++searched) {
    const Step* waiter = history_.steps.find(id);
    if (waiter == nullptr) break;
    if (waiter->activity == activity) return id;
    id = waiter->from;
  }
  return await_end.from;
}

// A request that starts a task, does something else and then awaits it was held up by that task all along.
// Returns where the task was when the await began, if it is the same request's.
StepId PathWalker::fork_of(StepId waker, const Step& await_begin) const {
  for (int searched = 0; searched < kMaxStepsSearched && await_begin.activity != 0; ++searched) {
    const Step* step = history_.steps.find(waker);
    if (step == nullptr || step->type == StepType::request_start) break;
    if (step->time <= await_begin.time && step->hands_off()) {
      const bool is_fork =
          step->activity == await_begin.activity && await_begin.time - step->time >= kNotableOverlap;
      return is_fork ? waker : StepId::none;
    }
    if (step->type == StepType::continuation_end) {
      const Step* began = history_.steps.find(step->from);
      waker = began == nullptr ? StepId::none : began->previous;
    } else if (step->type == StepType::await_end) {
      waker = waiter_of(*step, await_begin.activity);
    } else {
      waker = step->type == StepType::dequeue ? step->from : step->previous;
    }
  }
  return StepId::none;
}

// A library's awaits are all part of the call that its outer one began. The user's methods can make many
// calls.
ClientCallId PathWalker::call_inside(const Context& outer, const Step& begin) const {
  if (!history_.traits.of(begin.stack).awaits_in_library) return ClientCallId::none;
  return begin.call != ClientCallId::none || begin.activity != outer.activity ? begin.call
                                                                              : outer.nesting.call;
}

PathWalker::Context PathWalker::inside(const Context& outer, const Step& begin, Link wait, Nanos start,
                                       Nanos end) {
  const Nanos slack = start < begin.time ? end - begin.time : kForever;
  wait.stack = begin.stack;
  const auto link = chains_.enter(outer.nesting.link, wait, begin.activity);
  const WaitOn outer_io = history_.traits.is_users(begin.stack) ? WaitOn::unknown : outer.nesting.io;
  return {.nesting = {link, builder_.open_scope(outer.nesting.scope, start, end, slack), link,
                      call_inside(outer, begin), std::max(outer_io, history_.traits.of(begin.stack).signs.io),
                      outer.nesting.release, outer.nesting.call_began},
          .activity = begin.activity,
          .await = begin.type == StepType::await_begin ? &begin : nullptr,
          .depth = outer.depth + 1};
}

void PathWalker::begin_path(Nanos end) {
  builder_.begin(end);
  chains_.clear();
  resumed_on_path_.clear();
}

void PathWalker::add(Nesting nesting, const SegmentBuilder::Stretch& stretch) {
  builder_.add(nesting.scope, stretch, [&](const Link& last, std::vector<Link>& links) {
    const auto first = static_cast<std::ptrdiff_t>(links.size());
    chains_.write(nesting.link, last, links);
    Link& innermost = links.back();
    innermost.release = nesting.release;
    if (innermost.kind != Kind::network) return;
    innermost.wait_on = std::max({innermost.wait_on, nesting.io, WaitOn::socket_read});
    history_.calls.describe(nesting.call, innermost);
    if (innermost.wait_on != WaitOn::connect && innermost.wait_on != WaitOn::dns) return;
    // HttpClient queues a call while it opens a connection for it, but nobody holds that connection.
    const auto queued =
        std::ranges::find(links.begin() + first, links.end(), WaitOn::http_pool, &Link::wait_on);
    if (queued == links.end()) return;
    *queued = {
        .role = queued->role, .kind = Kind::network, .wait_on = innermost.wait_on, .stack = queued->stack};
    links.erase(queued + 1, links.end());
  });
}

void PathWalker::add_state(ThreadId thread, const ThreadState& state, Evidence evidence,
                           const Context& context, WaitOn work) {
  Nesting nesting = context.nesting;
  nesting.link = nesting.link_for_work;
  add(nesting,
      {.start = state.first,
       .end = state.last,
       .link = {.kind = state.kind,
                .evidence = evidence,
                .wait_on = state.kind == Kind::running ? work : WaitOn::unknown,
                .stack = state.stack},
       .actor = as_actor(thread),
       .paused = state.kind == Kind::running ? Paused::always : Paused::if_it_ends_soon_after,
       .wait_end = state.kind == Kind::running ? std::max(state.last, context.busy_until) : state.last,
       .wait_start = state.kind == Kind::running ? std::min(state.first, context.busy_from) : state.first,
       .thread = thread});
}

void PathWalker::add_running(const Step& since, Nanos start, Nanos end, const Context& context) {
  if (end <= start) return;
  history_.states.between(since.thread, start, end, states_);
  if (states_.empty()) states_.push_back({.first = start, .last = end, .evidence = Evidence::next_event});
  // A call that is not awaited blocks its thread until the answer comes.
  Context in_call = context;
  in_call.busy_from = start;
  in_call.busy_until = end;
  in_call.nesting.call = since.type == StepType::client_call ? since.call : ClientCallId::none;
  const WaitOn work = history_.runtime_work.during(since.thread, start, end);
  const bool blocks_in_call = in_call.nesting.call != ClientCallId::none &&
                              std::ranges::count(states_, Kind::network, &ThreadState::kind) > 0;
  if (blocks_in_call) builder_.begin_call(StackId::none);
  for (ThreadState state : states_) {
    if (state.evidence == Evidence::next_event) state.stack = context.next_stack;

    // The kernel finds no managed frame under native code that keeps no frame pointers.
    const bool lost_callers = state.stack == StackId::none ? state.evidence != Evidence::next_event
                                                           : !history_.traits.is_users(state.stack) &&
                                                                 history_.traits.of(state.stack).is_too_deep;
    const Evidence named_by = lost_callers ? restore_callers(state, context) : state.evidence;
    if (work == WaitOn::jit) restore_callee(state);
    if (const std::optional<Holder> holder = history_.states.holder_for(since.thread, state)) {
      add_behind_holder(state, *holder, context);
    } else {
      add_state(since.thread, state, named_by, in_call, work);
    }
  }
  if (blocks_in_call) builder_.end_call();
}

void PathWalker::add_behind_holder(const ThreadState& wait, const Holder& holder, const Context& context) {
  Context blocked = context;
  blocked.nesting.link = context.nesting.link_for_work;
  const Step begin{
      .time = wait.first, .activity = context.activity, .stack = wait.stack, .type = StepType::lock_begin};
  const Link link{.kind = Kind::lock, .wait_on = history_.traits.of(wait.stack).signs.lock};
  add_state(ThreadId::none, {wait.first, wait.last, holder.stack, holder.kind}, Evidence::inferred,
            inside(blocked, begin, link, wait.first, wait.last));
}

// A sample under the compiler can lack the user's innermost method. Another sample that leaves the same line
// shows it.
void PathWalker::restore_callee(ThreadState& state) const {
  const StackTable& stacks = history_.traits.stacks();
  if (!history_.traits.is_users(state.stack)) return;
  const Frame& own = stacks.frame(stacks.best_owned_frame(state.stack));
  for (const ThreadState& other : states_ | std::views::take(kMaxSamplesAway)) {
    const Frame& call = stacks.frame(stacks.caller(stacks.best_owned_frame(other.stack)));
    if (call.function != own.function || call.line != own.line) continue;
    state.stack = other.stack;
    return;
  }
}

// The sample was too deep in a library, or in native code, to include the user's frames. A nearby sample may
// show its callers.
Evidence PathWalker::restore_callers(ThreadState& state, const Context& context) {
  const auto own =
      std::ranges::partition_point(states_, [&](const ThreadState& each) { return each.last > state.last; });
  const auto shows_way_in = [&](std::ptrdiff_t offset) {
    if (offset < states_.begin() - own || offset >= states_.end() - own) return false;
    return history_.traits.is_users(own[offset].stack) &&
           (state.stack == StackId::none ? own[offset].kind == state.kind
                                         : history_.traits.overlaps(own[offset].stack, state.stack));
  };
  for (std::ptrdiff_t distance = 1; distance <= kMaxSamplesAway; ++distance) {
    for (const std::ptrdiff_t offset : {distance, -distance}) {
      if (!shows_way_in(offset)) continue;
      state.stack = own[offset].stack;
      return Evidence::inferred;
    }
  }
  if (state.stack != StackId::none) in_cut_stacks_ += state.last - state.first;
  if (!history_.traits.is_users(context.next_stack)) return Evidence::sampled;
  state.stack = context.next_stack;
  return Evidence::next_event;
}

// A timer that ends a wait for something else is a timeout, and the time belongs to whatever was late.
void PathWalker::add_until_timer(Nanos start, Nanos due, const Context& context) {
  Kind kind = Kind::sleep;
  if (context.await != nullptr) {
    if (context.await->awaited == Kind::network) kind = Kind::network;
    const Step* hung = history_.steps.find(id_at<StepId>(context.await->detail));
    if (hung != nullptr && hung->time < due) {
      const Nanos since = std::max(start, hung->time);
      add(inside(context, *hung, {.kind = Kind::channel}, since, due).nesting,
          {.start = since, .end = due, .link = {.kind = hung->awaited}, .paused = Paused::never});
      due = since;
    }
  }
  add(context.nesting, {.start = start, .end = due, .link = {.kind = kind}, .paused = Paused::never});
}

// Adds the states of a lock's owner, or of a thread outside the pool. They count only while it is in the
// user's or a dependency's code.
void PathWalker::add_other_thread(ThreadId thread, Nanos start, Nanos end, const Context& context) {
  if (end <= start) return;
  history_.states.between(thread, start, end, states_);
  if (states_.empty()) add_wait(Kind::other, start, end, context);
  Context on_thread = context;
  on_thread.busy_from = start;
  on_thread.busy_until = end;
  for (const ThreadState& state : states_) {
    if (!history_.traits.is_owned(state.stack) || history_.traits.of(state.stack).signs.is_idle) {
      add_wait(Kind::other, state.first, state.last, context);
      continue;
    }
    add_state(thread, state, state.evidence, on_thread);
  }
}

// A method that awaits a socket directly raises no event. It does complete its caller's task, so the
// completer names the wait.
void PathWalker::add_wait(Kind kind, Nanos start, Nanos end, const Context& context) {
  const bool names_completer = kind == Kind::network && history_.traits.is_owned(context.completer) &&
                               (context.await == nullptr || !context.await->stands_for_callee);
  add(context.nesting, {.start = start,
                        .end = end,
                        .link = {.kind = kind, .stack = names_completer ? context.completer : StackId::none},
                        .paused = context.is_overdue ? Paused::always : Paused::if_it_ends_soon_after,
                        .thread = context.thread});
}

void PathWalker::limit_gains(StepId last_resumed) {
  std::ranges::sort(resumed_on_path_);
  int runners_up = 0;
  for (StepId id = last_resumed; runners_up < kMaxRunnersUp;) {
    const Step* resumed = history_.steps.find(id);
    if (resumed == nullptr) break;
    if (!std::ranges::binary_search(resumed_on_path_, id)) {
      builder_.note_runner_up(resumed->time);
      ++runners_up;
    }
    id = id_at<StepId>(resumed->detail);
  }
}

}  // namespace longpole::dotnet
