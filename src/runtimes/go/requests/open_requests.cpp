#include "runtimes/go/requests/open_requests.h"

#include <algorithm>

namespace longpole::go {
namespace {

constexpr std::size_t kMaxGenerationsOfChildren = 3;
constexpr int kMaxChildrenTried = 64;

bool wants_cpu(const TracedGoroutine& goroutine) {
  return goroutine.kind == Kind::running || goroutine.kind == Kind::runnable;
}

}  // namespace

Link OpenRequests::state_of(const Goroutine& goroutine) const {
  if (wants_cpu(goroutine))
    return {.role = Role::waited_for,
            .kind = Kind::running,
            .evidence = Evidence::sampled,
            .stack = goroutine.caught};
  const StackTraits& traits = parts_.traits.of(goroutine.stack);
  return {.role = Role::waited_for,
          .kind = goroutine.kind == Kind::channel && traits.awaits_peer ? Kind::network : goroutine.kind,
          .wait_on = traits.signs.wait_on(goroutine.kind),
          .stack = goroutine.stack};
}

// A send with no way out is never how a goroutine waits for news.
bool OpenRequests::is_idle(const Goroutine& goroutine) const {
  if (wants_cpu(goroutine)) return false;
  const StackTraits& traits = parts_.traits.of(goroutine.stack);
  if (traits.reads_request || traits.relays_response) return true;
  if (goroutine.kind == Kind::other && traits.blocks_on_channel()) return !goroutine.http.is_in_request();
  if (goroutine.http.has_flushed() && goroutine.kind != Kind::lock &&
      parts_.streams.may_be_streams(goroutine.http.sighted))
    return true;
  return !traits.is_plain_send && awaits_event(state_of(goroutine), parts_.traits.stacks());
}

// With no goroutine, a task has been handed on or will never be ended.
Request OpenRequests::with_state(Request request, const Goroutine* goroutine) const {
  request.is_unfinished = true;
  request.may_await_event = goroutine == nullptr || is_idle(*goroutine);
  if (goroutine != nullptr && !wants_cpu(*goroutine)) request.waits_at = goroutine->stack;
  return request;
}

std::optional<ServedRequest> OpenRequests::served_by(Goroutine& goroutine, Nanos now) const {
  if (!reports_served_) return std::nullopt;
  if (!goroutine.http.is_in_request()) return parts_.http.queued(goroutine, now);
  parts_.streams.check(goroutine.http, now);
  return parts_.http.so_far(goroutine, now, true);
}

// An unfinished task gets the state of the goroutine that began it, which usually ends it too.
template <class Visit>
void OpenRequests::for_each_task(Alive& alive, Nanos epoch, Nanos now, Nanos least_age, Visit visit) {
  parts_.tasks.for_each_open([&](std::uint64_t id, const TaskFinder::OpenTask& task) {
    if (!task.may_be_request() || now - task.start < least_age) return;
    Goroutine* goroutine = task.role == TaskFinder::Role::outlasting ? nullptr : alive.find(task.goroutine);
    const HttpProgress http = goroutine == nullptr ? HttpProgress{} : goroutine->http;
    // A task from an earlier capture may have ended in the gap, unless its HTTP request is known to go on.
    if (task.start < epoch && (http.start >= epoch || http.serving != Serving::handling)) return;
    if (goroutine != nullptr) parts_.streams.check(goroutine->http, now);
    const bool is_stream = goroutine != nullptr && task.role == TaskFinder::Role::alone &&
                           parts_.streams.is_stream(goroutine->http);
    if (http.serving != Serving::ignored && !is_stream)
      visit(with_state(parts_.tasks.so_far(id, task, now), goroutine), goroutine);
  });
}

void OpenRequests::note_overdue(Alive& alive, Nanos epoch, Nanos now) {
  const Nanos least = parts_.sink.overdue_after();
  if (least == kForever) return;
  for_each_task(alive, epoch, now, least,
                [&](const Request& request, Goroutine* /*goroutine*/) { parts_.sink.note_overdue(request); });
  if (!reports_served_) return;
  alive.for_each([&](Goroutine& each) {
    HttpProgress& http = each.http;
    if (!http.is_in_request() || now - http.start < least) return;
    parts_.streams.check(http, now);
    if (parts_.streams.is_stream(http) || (http.has_flushed() && parts_.streams.may_be_streams(http.sighted)))
      return;
    ServedRequest served = parts_.http.so_far(each, now, true);
    served.request.endpoint = parts_.served.endpoint_of(served);
    if (served.request.is_unfinished) parts_.sink.note_overdue(with_state(served.request, &each));
  });
}

void OpenRequests::add_to(Standstill& standstill, const Goroutine& goroutine, Nanos now) const {
  const Nanos since = goroutine.since - (wants_cpu(goroutine) ? goroutine.computed : 0);
  const StackTraits& traits = parts_.traits.of(state_of(goroutine).stack);
  if (now - since < Standstill::kLeast || traits.is_between_requests || traits.is_in_listener ||
      traits.http == HttpStep::not_a_request)
    return;
  standstill.add({.state = state_of(goroutine),
                  .since = since,
                  .last_waker = parts_.spans.last_waker_at(goroutine.stack),
                  .is_request = goroutine.http.is_in_request(),
                  .is_idle = is_idle(goroutine)});
}

// A goroutine that waits for a channel or a WaitGroup is taken to wait for a child that it has started since.
std::vector<Link> OpenRequests::children_awaited_by(const Goroutine& goroutine, Nanos since) const {
  std::vector<Link> links;
  for (const Goroutine* waiter = &goroutine; waiter != nullptr && links.size() < kMaxGenerationsOfChildren;) {
    const Link wait = state_of(*waiter);
    if (wait.kind != Kind::channel && wait.wait_on != WaitOn::wait_group) break;
    const auto is_awaited = [&](const Goroutine& child) {
      const Link state = state_of(child);
      if (wait.waits_for_holder()) return state.wait_on == WaitOn::connect || state.wait_on == WaitOn::dns;
      return parts_.traits.stacks().best_owner(state.stack) >= Owner::dependency &&
             !(is_idle(child) && is_idle(*waiter));
    };
    const Goroutine* child = waiter->youngest_child;
    for (int tried = 0; child != nullptr && !is_awaited(*child); ++tried)
      child = tried < kMaxChildrenTried ? child->elder : nullptr;
    waiter = child != nullptr && child->created_at >= since ? child : nullptr;
    if (waiter != nullptr) links.push_back(state_of(*waiter));
  }
  return links;
}

void OpenRequests::offer(const Request& request, Goroutine* goroutine, Standstill& standstill) {
  if (!parts_.outlet.offer_unfinished(request)) return;
  if (goroutine == nullptr) return parts_.outlet.walk_unfinished(request, kNoSpan, standstill, {});
  parts_.spans.cut(*goroutine, request.end);
  parts_.outlet.walk_unfinished(request, goroutine->last, standstill,
                                children_awaited_by(*goroutine, request.start));
}

void OpenRequests::offer_unfinished(Alive& alive, Nanos epoch, Nanos now) {
  Standstill standstill(parts_.traits.stacks(), epoch);
  alive.for_each([&](Goroutine& each) {
    add_to(standstill, each, now);
    if (const std::optional<ServedRequest> served = served_by(each, now))
      parts_.served.note_unfinished(*served);
  });
  parts_.served.release(false);

  alive.for_each([&](Goroutine& each) {
    if (const std::optional<ServedRequest> served = served_by(each, now)) {
      const std::optional<Request> request = parts_.served.name(*served);
      if (request && request->is_unfinished) offer(with_state(*request, &each), &each, standstill);
      if (request && !request->is_unfinished) parts_.outlet.finished(*request, served->trail);
      return;
    }
    // A task that began before the trace has no event, but its goroutine still stands inside it.
    if (each.since != epoch || each.http.serving != Serving::unknown || wants_cpu(each) || is_idle(each))
      return;
    if (const std::optional<EndpointId> endpoint = parts_.tasks.task_around(each.stack)) {
      parts_.endpoints.count_partial_task(*endpoint);
      const Request request{.endpoint = *endpoint,
                            .id = {index_of(each.id), RequestId::kBeforeTheFirst},
                            .start = epoch,
                            .end = now,
                            .is_background = !parts_.endpoints.lists_tasks(*endpoint),
                            .began_earlier = true};
      offer(with_state(request, &each), &each, standstill);
    }
  });
  for_each_task(alive, epoch, now, 0,
                [&](const Request& request, Goroutine* goroutine) { offer(request, goroutine, standstill); });
  parts_.outlet.catch_up();
  parts_.sink.end_stretch(epoch, now);
}

}  // namespace longpole::go
