#include "runtimes/dotnet/requests/unfinished_requests.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtimes/dotnet/requests/hung_child.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kMaxOwnersFollowed = 6;

}  // namespace

UnfinishedRequests::UnfinishedRequests(History& history, const FlowTracker& flows, RequestSink& sink,
                                       Warnings& warnings, Nanos from, Nanos until)
    : history_(history),
      sink_(sink),
      walker_(history, warnings),
      from_(from),
      until_(until),
      standstill_(history.traits.stacks(), from),
      standing_(history.states.standing(from)) {
  for (const FlowTracker::HeldThread& held : flows.held_threads_since(kForever)) {
    held_[held.thread] = held;
    if (held.activity != 0) thread_of_[held.activity] = held.thread;
  }
  for (const StepId id : flows.queued_work()) {
    if (const Step* enqueue = history.steps.find(id); enqueue != nullptr && enqueue->activity != 0)
      queued_[enqueue->activity] = std::max(queued_[enqueue->activity], id);
  }
  for (const auto& [thread, seen] : standing_) {
    if (until - seen.first < Standstill::kLeast) continue;
    const Link state = state_of(thread);
    standstill_.add({.state = state,
                     .since = seen.first,
                     .is_request = history_.traits.of(state.stack).dispatchers > 0,
                     .is_idle = is_idle(state)});
  }
}

Link UnfinishedRequests::state_of(ThreadId thread) const {
  const auto held = held_.find(thread);
  const Step* last = held == held_.end() ? nullptr : history_.steps.find(held->second.last);
  const auto seen = standing_.find(thread);
  Link state{.role = Role::waited_for};
  if (seen != standing_.end())
    state = {Role::waited_for, seen->second.kind, Evidence::sampled, {}, seen->second.stack};
  const StackTraits traits = history_.traits.of(state.stack);
  state.wait_on = traits.signs.wait_on(state.kind);
  if (last != nullptr && last->type == StepType::lock_begin)
    return {Role::waited_for,
            Kind::lock,
            {},
            WaitOn::mutex,
            last->stack == StackId::none ? state.stack : last->stack};
  if (last != nullptr && last->type == StepType::block_begin)
    return {Role::waited_for, Kind::lock, {}, WaitOn::task, state.stack};
  // Before .NET 9 a lock is entered in the runtime, with no frame to show for it.
  if (state.kind == Kind::running && seen->second.is_outside_managed_code &&
      history_.traits.stacks().owner(state.stack) == Owner::user)
    return {Role::waited_for, Kind::lock, {}, WaitOn::mutex, state.stack};
  if (state.kind == Kind::lock && state.wait_on == WaitOn::unknown)
    state.wait_on = traits.enters_lock ? WaitOn::mutex : WaitOn::condition;
  return state;
}

bool UnfinishedRequests::is_idle(const Link& state) const {
  return history_.traits.of(state.stack).signs.is_idle || awaits_event(state, history_.traits.stacks());
}

// A method that has to wait returns through its callers, so within one run of awaits the innermost comes
// first. A later run lies inside the earlier ones that are still pending.
UnfinishedRequests::Wait UnfinishedRequests::innermost_await(std::span<const StepId> awaits) const {
  std::vector<std::pair<StepId, StepId>> nested;  // Each with its run, innermost first.
  for (const StepId id : awaits) {
    const Step* step = history_.steps.find(id);
    if (step != nullptr && !step->is_over) nested.emplace_back(start_of_run(history_.steps, id), id);
  }
  std::ranges::stable_sort(nested, std::greater{}, [](const auto& each) { return each.first; });

  Wait wait;
  Kind kind = Kind::channel;
  WaitSigns signs;
  for (const auto& [run, id] : nested) {
    const Step& step = *history_.steps.find(id);
    const WaitSigns own = history_.traits.of(step.stack).signs;
    signs = {.lock = std::max(signs.lock, own.lock),
             .io = std::max(signs.io, own.io),
             .is_backoff = own.is_backoff};
    if (kind == Kind::channel || step.awaited == Kind::network) kind = step.awaited;
    if (wait.call == ClientCallId::none) wait.call = step.call;
    if (wait.last == StepId::none) wait.last = id;
    if (history_.traits.owner_of(step.stack) > history_.traits.owner_of(wait.state.stack))
      wait.state.stack = step.stack;
    if (history_.traits.is_users(step.stack)) break;
  }
  if (wait.last == StepId::none) return wait;
  if (wait.call != ClientCallId::none) kind = Kind::network;
  if (traits_of(signs.lock).is_pool) kind = Kind::lock;
  wait.state.kind = kind;
  wait.state.wait_on = signs.wait_on(kind);
  if (kind == Kind::lock) wait.state.wait_on = std::max(wait.state.wait_on, WaitOn::semaphore);
  if (kind == Kind::network) {
    wait.state.wait_on = std::max(wait.state.wait_on, WaitOn::socket_read);
    history_.calls.describe(wait.call, wait.state);
  }
  return wait;
}

UnfinishedRequests::Wait UnfinishedRequests::wait_of(const OpenRequest& open) const {
  const auto thread = thread_of_.find(open.activity);
  Wait awaited = innermost_await(open.awaits);
  if (thread == thread_of_.end()) {
    const auto queued = queued_.find(open.activity);
    if (queued == queued_.end()) return awaited;
    return {{.kind = Kind::runnable, .wait_on = WaitOn::thread_pool}, queued->second};
  }
  const Wait held{state_of(thread->second), held_.at(thread->second).last, {}, thread->second};
  // A thread that blocks on a task waits for what that task awaits.
  const bool says_more = held.state.wait_on == WaitOn::task
                             ? !history_.traits.is_users(awaited.state.stack)
                             : held.state.kind != Kind::other || held.last > awaited.last;
  return says_more ? held : awaited;
}

ThreadId UnfinishedRequests::owner_awaited_by(ThreadId thread) const {
  const auto held = held_.find(thread);
  const Step* last = held == held_.end() ? nullptr : history_.steps.find(held->second.last);
  if (last == nullptr || last->type != StepType::lock_begin) return ThreadId::none;
  const auto owners = history_.owners.before(last->detail, kForever);
  return owners.empty() ? ThreadId::none : owners.back().thread;
}

std::vector<Link> UnfinishedRequests::owners_awaited_by(ThreadId thread) const {
  std::vector<ThreadId> passed{thread};
  std::vector<Link> links;
  while (links.size() < kMaxOwnersFollowed) {
    const ThreadId owner = owner_awaited_by(passed.back());
    if (owner == ThreadId::none || !history_.traits.is_owned(state_of(owner).stack)) break;
    links.push_back(state_of(owner));
    links.back().closes_cycle = std::ranges::count(passed, owner) > 0;
    if (links.back().closes_cycle) break;
    passed.push_back(owner);
  }
  return links;
}

void UnfinishedRequests::note(const OpenRequest& open) {
  const Wait wait = wait_of(open);
  const Step* last = history_.steps.find(wait.last);
  if (last == nullptr || until_ - last->time < Standstill::kLeast) return;
  auto& [since, state] = oldest_known_.try_emplace(open.request.endpoint, kForever, Link()).first->second;
  if (last->time < since && wait.state.stack != StackId::none)
    std::tie(since, state) = std::pair(last->time, wait.state);
  if (wait.thread == ThreadId::none || !standing_.contains(wait.thread))
    standstill_.add(
        {.state = wait.state, .since = last->time, .is_request = true, .is_idle = is_idle(wait.state)});
}

void UnfinishedRequests::offer(const OpenRequest& open) {
  Wait wait = wait_of(open);
  if (const auto known = oldest_known_.find(open.request.endpoint);
      wait.last == StepId::none && known != oldest_known_.end() && open.request.start < known->second.first)
    wait.state = known->second.second;
  if (!open.may_be_stream || !is_idle(wait.state)) hand_over(open.request, wait, open.url_path);
}

std::uint64_t UnfinishedRequests::offer_earlier(
    const std::function<EndpointId(std::string_view)>& endpoint_for) {
  const StackTable& stacks = history_.traits.stacks();
  std::uint64_t count = 0;
  for (const auto& [thread, seen] : standing_) {
    const Link state = state_of(thread);
    const StackTraits traits = history_.traits.of(state.stack);
    const bool is_request =
        traits.dispatchers > 0 ||
        (state.wait_on == WaitOn::mutex && (traits.role == ThreadRole::pool || traits.is_continuation));
    if (seen.first > from_ || !is_request || !history_.traits.is_users(state.stack) || is_idle(state))
      continue;
    StackId handler = state.stack;
    for (StackId at = state.stack; at != traits.dispatcher; at = stacks.caller(at)) {
      if (stacks.owner(at) == Owner::user) handler = at;
    }
    hand_over({.endpoint = endpoint_for(stacks.name(handler)),
               .id = {index_of(thread), RequestId::kBeforeTheFirst},
               .start = from_,
               .end = until_,
               .began_earlier = true},
              {.state = state}, {});
    ++count;
  }
  return count;
}

void UnfinishedRequests::hand_over(Request request, const Wait& wait, std::string_view url_path) {
  request.is_unfinished = true;
  request.may_await_event = is_idle(wait.state) && wait.thread == ThreadId::none;
  request.waits_at = is_on_cpu(wait.state.kind) ? StackId::none : wait.state.stack;
  sink_.label_next({{}, std::string(url_path)});
  if (!sink_.offer_partial(request)) return;
  Path path = walker_.walk_unfinished(wait.last, wait.state, wait.call, request.start, request.end);
  standstill_.add_holders(path, owners_awaited_by(wait.thread));
  sink_.take(request, path, {});
}

}  // namespace longpole::dotnet
