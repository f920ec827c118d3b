#include "runtimes/go/requests/task_finder.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace longpole::go {
namespace {

constexpr std::size_t kMaxOpenTasks = 400'000;
// The user's handler may begin its task through a helper or two.
constexpr int kMostFramesUnderHandler = 2;
// A task misses what comes before the middleware, such as a wait for a CPU. This much is not left out, if it
// is also most of the request.
constexpr Nanos kLongTimeOutsideTask = 50 * kMillisecond;

// OpenTelemetry calls a span just that where it does not know the route.
bool is_only_a_method(std::string_view name) {
  constexpr std::array<std::string_view, 10> kMethods{"GET",  "POST",    "PUT",     "DELETE", "PATCH",
                                                      "HEAD", "OPTIONS", "CONNECT", "TRACE",  "HTTP"};
  return std::ranges::count(kMethods, name.starts_with("HTTP ") ? name.substr(5) : name) > 0;
}

}  // namespace

void TaskFinder::begin(const Beginning& task, TracedGoroutine& self) {
  if (open_.size() == kMaxOpenTasks) abandon_older_half();
  const StackTable& stacks = traits_.stacks();
  const auto parent = task.parent == 0 ? open_.end() : open_.find(task.parent);
  if (parent != open_.end() && parent->second.children < kChildrenOfAServer && parent->second.parent == 0)
    ++parent->second.children;
  const Role role =
      joins_servers_ ? role_of(task, self, parent == open_.end() ? nullptr : &parent->second) : Role::alone;
  EndpointId endpoint{};
  if (role != Role::step) {
    const bool is_subtask = role == Role::alone && task.parent != 0;
    endpoint = endpoints_.intern(is_subtask ? NameSource::subtask : NameSource::task, task.name);
    if (is_subtask) endpoints_.note_parent(endpoint, task.parent);
  }
  if (role == Role::alone && task.parent == 0 && std::exchange(last_site_, task.stack) != task.stack) {
    const StackId frame = stacks.best_owned_frame(task.stack);
    sites_[stacks.function(frame)] = {stacks.frame(frame).line, endpoint};
  }
  // Filled in place: a copy would have to wait for the stores that had just built it.
  OpenTask& open = open_[task.id];
  open.start = task.time;
  open.parent = task.parent;
  open.goroutine = self.id;
  open.endpoint = endpoint;
  open.role = role;
  open.is_from_library = stacks.guessed_owner(task.stack) == Owner::dependency;
  open.children = 0;
}

TaskFinder::Role TaskFinder::role_of(const Beginning& task, TracedGoroutine& self, const OpenTask* parent) {
  const StackTraits& at = traits_.of(task.stack);
  if (at.is_outgoing || self.http.serving == Serving::ignored) return Role::step;
  TracedGoroutine* server = self.server();
  if (server == nullptr) {
    const bool is_call = task.name.starts_with("HTTP ") && is_only_a_method(task.name);
    return is_call || (parent != nullptr && parent->role != Role::alone) ? Role::step : Role::alone;
  }
  HttpProgress& http = server->http;
  const bool has_parent_here = parent != nullptr && parent->start >= http.start;
  // A stream that began earlier may show itself only by one task after another.
  http.is_taken_over |=
      http.serving == Serving::began_earlier && task.parent == 0 && ended_marks_.contains(http.task);
  if (streams_.is_stream(http))
    return parent != nullptr && parent->role != Role::mark && parent->role != Role::alone ? Role::step
                                                                                          : Role::message;

  if (server != &self && at.http != HttpStep::delegated) return Role::step;
  if (http.has_several_tasks || (has_parent_here && (http.task != 0 || !is_route_name(task.name))) ||
      !can_mark(task))
    return Role::step;
  if (http.task == 0) {
    http.task = task.id;
    return Role::mark;
  }
  // One task after another are steps, and none of them stands for the request.
  http.has_several_tasks = ended_marks_.contains(http.task);
  if (http.has_several_tasks) forget(std::exchange(http.task, 0));
  return Role::step;
}

// Whether a task is begun around the handler or at its top, and has a name that could be an endpoint's.
bool TaskFinder::can_mark(const Beginning& task) const {
  if (is_only_a_method(task.name)) return false;
  const StackTable& stacks = traits_.stacks();
  const StackId handler = traits_.of(task.stack).handler;
  StackId own = task.stack;
  StackId library{};
  for (; own != StackId::none && stacks.guessed_owner(own) != Owner::user; own = stacks.caller(own))
    library = own;
  const int depth = handler == StackId::none || traits_.handlers().is_middleware(handler)
                        ? 0
                        : traits_.of(own).depth - traits_.of(handler).depth;
  if (stacks.guessed_owner(task.stack) != Owner::dependency) return depth <= kMostFramesUnderHandler;
  // A library's own name for a span, such as a driver's or "server", says less than the handler's does.
  return depth <= 0 &&
         (is_route_name(task.name) || (task.parent == 0 && stacks.name(library).ends_with(".Start")));
}

void TaskFinder::end(std::uint64_t id, Nanos now, TracedGoroutine& ender) {
  const auto entry = open_.find(id);
  if (entry == open_.end()) {
    if (!joins_servers_ || ender.http.serving == Serving::unknown) endpoints_.count_nameless_task();
    return;
  }
  const OpenTask task = entry->second;
  const Trail trail{ender.last, ender.id == task.goroutine ? GoroutineId::none : task.goroutine};
  if (task.role == Role::mark) {
    // Between two captures, a request may be lost while its task is not.
    if (ender.id == task.goroutine && ender.http.serving == Serving::began_earlier) ender.http.task = id;
    ended_marks_[id] = {now, trail};
    return;
  }
  open_.erase(entry);
  if (task.role == Role::step) return outlet_.abandon({id, 0});

  streams_.check(ender.http, now);
  if (streams_.is_stream(ender.http) && task.role != Role::message &&
      task.start <= ender.http.streams_since) {
    endpoints_.count_stream(task.endpoint);
    outlet_.abandon({id, 0});
  } else if (clock_.spoils(task.start)) {
    endpoints_.count_partial_task(task.endpoint);
    outlet_.abandon({id, 0});
  } else if (task.role == Role::alone) {
    endpoints_.count_task(task.endpoint);
    outlet_.finished(so_far(id, task, now), trail);
  } else {
    served_.finished({.request = so_far(id, task, now), .trail = trail, .task_name = task.endpoint});
  }
}

Request TaskFinder::so_far(std::uint64_t id, const OpenTask& task, Nanos now) const {
  return {.endpoint = task.endpoint,
          .id = {id, 0},
          .start = task.start,
          .end = now,
          .is_background = task.role == Role::alone && !endpoints_.lists_tasks(task.endpoint)};
}

// The user's own task says what the user counts as the request. A library's tasks may be a sample, so their
// requests are timed as the others are.
void TaskFinder::apply_mark(std::uint64_t id, ServedRequest& served) const {
  const OpenTask* task = id == 0 ? nullptr : find(id);
  if (task == nullptr) return;
  Request& request = served.request;
  served.task_name = task->endpoint;
  request.id = {id, 0};
  const auto ended = ended_marks_.find(id);
  if (ended == ended_marks_.end()) return;
  const Nanos inside = ended->second.time - task->start;
  const bool misses_most = request.duration() - inside >= std::max(inside, kLongTimeOutsideTask);
  if (!request.began_earlier && (task->is_from_library || misses_most)) return;
  request = {.id = request.id, .start = task->start, .end = ended->second.time};
  served.trail = ended->second.trail;
}

bool TaskFinder::end_mark(std::uint64_t id, const ServedRequest& served) {
  const auto entry = open_.find(id);
  if (entry == open_.end()) return true;
  if (ended_marks_.erase(id) > 0 || served.request.is_unfinished) {
    open_.erase(entry);
    return true;
  }
  const bool goes_on = !entry->second.is_from_library && !served.is_taken_over;
  entry->second.role = goes_on ? Role::outlasting : Role::step;
  return !goes_on;
}

void TaskFinder::forget(std::uint64_t id) {
  open_.erase(id);
  ended_marks_.erase(id);
  outlet_.abandon({id, 0});
}

void TaskFinder::abandon_begun_before(Nanos time) {
  boost::unordered::erase_if(open_, [&](const auto& entry) {
    if (entry.second.start >= time) return false;
    if (entry.second.role != Role::mark && entry.second.role != Role::step)
      endpoints_.count_partial_task(entry.second.endpoint);
    ended_marks_.erase(entry.first);
    outlet_.abandon({entry.first, 0});
    return true;
  });
}

std::optional<EndpointId> TaskFinder::task_around(StackId stack) const {
  const StackTable& stacks = traits_.stacks();
  for (; stack != StackId::none && !sites_.empty(); stack = stacks.caller(stack)) {
    const auto site = sites_.find(stacks.function(stack));
    if (site != sites_.end() && stacks.frame(stack).line > site->second.line) return site->second.endpoint;
  }
  return std::nullopt;
}

const TaskFinder::OpenTask* TaskFinder::find(std::uint64_t id) const {
  const auto entry = open_.find(id);
  return entry == open_.end() ? nullptr : &entry->second;
}

Nanos TaskFinder::earliest_start() const {
  Nanos earliest = kForever;
  for (const auto& entry : open_) earliest = std::min(earliest, entry.second.start);
  return earliest;
}

void TaskFinder::abandon_older_half() {
  std::vector<Nanos> starts;
  starts.reserve(open_.size());
  for (const auto& entry : open_) starts.push_back(entry.second.start);
  const auto middle = starts.begin() + static_cast<std::ptrdiff_t>(starts.size() / 2);
  std::nth_element(starts.begin(), middle, starts.end());
  abandon_begun_before(*middle);
  warnings_.add(Warning::too_many_open_tasks);
}

}  // namespace longpole::go
