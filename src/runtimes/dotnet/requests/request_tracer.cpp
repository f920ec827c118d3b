#include "runtimes/dotnet/requests/request_tracer.h"

#include <algorithm>
#include <utility>

#include "base/inline.h"
#include "base/text.h"
#include "base/utf16.h"
#include "paths/process_pauses.h"
#include "runtimes/dotnet/wire/marks.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kStepsToTime = 50'000;
// An await has a beginning, an end and the end of its continuation.
constexpr std::size_t kStepsPerAwait = 3;
// Later runtimes give a lock's owner by its managed id, which no other event has.
constexpr int kLastWithOwnersThread = 10;
constexpr int kLastWithOnePoller = 10;
constexpr std::uint32_t kBlockingWait = 1;
constexpr std::uint32_t kTimerTransfer = 1;
// The runtime sends a session's events about this often, so a loss can be reported this long
// before or after it happened.
constexpr Nanos kLossReach = 100 * kMillisecond;
// A continuation's stack of at most this many frames only passes a completion on.
constexpr std::uint32_t kPlumbingDepth = 2;

// Warn if more than one request in this many has no route. Some never match one, such as
// those for static files.
constexpr int kRequestsPerGuessedRoute = 10;

}  // namespace

RequestTracer::RequestTracer(CodeMap& code, StackTable& stacks, RequestSink& sink, Warnings& warnings,
                             const Options& options)
    : warnings_(warnings),
      purpose_(options.purpose),
      namer_(code, stacks, warnings),
      history_(stacks, purpose_ == Purpose::explain ? options.max_steps : kStepsToTime, options.host),
      sink_(sink, history_.stops, !options.handler && purpose_ == Purpose::explain),
      flows_(history_),
      finder_(history_, sink_, warnings),
      async_calls_((purpose_ == Purpose::explain ? options.max_steps : kStepsToTime) / kStepsPerAwait),
      async_stacks_(async_calls_, history_, namer_, stacks,
                    [this](std::uint64_t activity) { return finder_.endpoint_number(activity); }),
      knows_lock_owners_(options.major_version <= kLastWithOwnersThread),
      steps_between_walks_(options.max_steps / 4) {
  namer_.expect_no_rundown();
  history_.has_one_poller = options.major_version <= kLastWithOnePoller;
  if (options.handler)
    runs_.emplace(*options.handler, async_calls_, async_stacks_, flows_, history_, sink_, warnings);
}

void RequestTracer::begin(const nettrace::TraceHeader& header) {
  header_ = header;
  history_.states.set_sample_period(header.sample_period);
  const nettrace::TraceHeader from_zero{.ticks_per_second = header.ticks_per_second};
  const Nanos origin = from_zero.since_start(header.start_ticks);
  // A process's id is that of its first thread.
  history_.stops.begin(origin, std::array{ThreadId{header.process_id}});
  sink_.set_origin(origin);
  sink_.set_wall_start(header.start);
}

void RequestTracer::note_overdue() {
  overdue_checked_at_ = now_;
  const Nanos least = sink_.overdue_after();
  if (least == kForever) return;
  for_each_unfinished(now_, [&](const OpenRequest& open) {
    if (open.request.duration() >= least && !open.may_be_stream) sink_.note_overdue(open.request);
  });
}

void RequestTracer::for_each_unfinished(Nanos until, const OpenRequestVisitor& visit) {
  if (runs_) return runs_->for_each_unfinished(until, visit);
  finder_.for_each_unfinished(stretch_start_, until, visit);
}

// A request that is open where a window ends may stop unseen, so each window is judged alone. But walks are
// best put off, so a window that leaves no old request open is joined to the next.
void RequestTracer::end_stretch(bool is_last) {
  const Nanos until = window_end_.value_or(rundown_start_.value_or(now_));
  const std::uint64_t before = unfinished_;
  for_each_unfinished(until, [&](const OpenRequest& open) {
    unfinished_ += open.request.duration() >= Standstill::kLeast ? 1 : 0;
  });
  if (!is_last && unfinished_ == before) return;
  walk_finished();
  UnfinishedRequests open(history_, flows_, sink_, warnings_, stretch_start_, until);
  for_each_unfinished(until, [&](const OpenRequest& each) { open.note(each); });
  for_each_unfinished(until, [&](const OpenRequest& each) { open.offer(each); });
  if (!runs_ && purpose_ == Purpose::explain)
    unfinished_ +=
        open.offer_earlier([this](std::string_view handler) { return finder_.endpoint_named(handler); });
  sink_.end_stretch(stretch_start_, until);
}

bool RequestTracer::has_held_thread(Nanos length) const {
  return std::ranges::any_of(
      flows_.held_threads_since(now_ - length),
      [this](const FlowTracker::HeldThread& held) { return finder_.is_open(held.activity); });
}

bool RequestTracer::wants(const nettrace::EventType& type) const {
  if (request_event_of(type) != RequestEvent::other) return true;
  if (purpose_ == Purpose::time && !runs_) return false;
  const EventKind kind = kind_of(type);
  return kind == EventKind::method_load || kind == EventKind::method_unload ||
         kind == EventKind::method_rundown;
}

bool RequestTracer::wants_stack(const nettrace::EventType& type) {
  switch (request_events_(type)) {
    case RequestEvent::wait_begin:
    case RequestEvent::wait_end:
    case RequestEvent::task_named:
    case RequestEvent::enqueue:
    case RequestEvent::dequeue:
    case RequestEvent::cpu_sample:
    case RequestEvent::contention_start:
    case RequestEvent::gc_triggered:
    case RequestEvent::thread_sample: return true;
    default: return false;
  }
}

void RequestTracer::on_event(const nettrace::Event& event) {
  // Time must never run backward, as it can in a damaged file, or a path's segments would not tile.
  advance_to(header_.since_start(event.ticks));
  const RequestEvent kind = request_events_(*event.type);
  ++seen_.at(index_of(kind));
  // A recorder's snapshot begins long after its trace's time zero.
  if (!std::exchange(has_events_, true)) finder_.begin_stretch(first_event_ = stretch_start_ = now_);
  history_.stops.note_event(now_);
  if (kind != RequestEvent::other) rundown_start_.reset();
  Occurrence at{now_, event.thread, request_of(event.activity)};
  switch (kind) {
    case RequestEvent::other: on_code_event(event); break;
    case RequestEvent::request_start:
    case RequestEvent::request_stop:
    case RequestEvent::diagnostic: on_request_event(kind, event, at); break;
    case RequestEvent::listener_found: break;
    case RequestEvent::sql_command: on_sql_command(event, at); break;
    case RequestEvent::task_named:
    case RequestEvent::named_task_ended: on_task_name(kind, event, at); break;
    case RequestEvent::task_completed:
    case RequestEvent::wait_begin:
    case RequestEvent::wait_end:
    case RequestEvent::continuation_end: on_task_event(kind, event, at); break;
    case RequestEvent::enqueue:
    case RequestEvent::dequeue:
    case RequestEvent::timer_set:
    case RequestEvent::timer_fired: on_pool_event(kind, event, at); break;
    case RequestEvent::on_demand_mark: history_.states.expect_samples_on_demand(); break;
    case RequestEvent::socket_thread_mark: flows_.on_socket_thread(event.thread); break;
    case RequestEvent::stall_begin_mark: finder_.begin_own_stall(now_); break;
    case RequestEvent::stall_end_mark: finder_.end_own_stall(now_); break;
    case RequestEvent::window_mark:
    case RequestEvent::gap_mark:
    case RequestEvent::cost_mark: on_mark(kind, event); break;
    default: on_runtime_event(kind, event, at);
  }
  const bool has_finished = runs_ ? runs_->has_finished() : finder_.has_finished();
  if (has_finished && (!puts_off_walks() || history_.steps.count() - walked_at_step_ >= steps_between_walks_))
    walk_finished();
}

// Samples and stacks are taken only now and then, often after the requests that they explain. So walks are
// put off for as long as the history allows.
void RequestTracer::walk_finished() {
  if (puts_off_walks()) {
    walked_at_step_ = history_.steps.count();
    history_.inference.infer([this](std::uint64_t activity) { return finder_.endpoint_number(activity); });
    async_stacks_.learn();
    if (is_by_names_) {
      async_stacks_.name_all();
      for (const Await& await : async_calls_.awaits.all()) {
        const Step* begin = history_.steps.find(await.begin);
        if (begin != nullptr && history_.traits.of(begin->stack).serves_stream)
          finder_.on_streaming_method(begin->activity);
      }
    }
  }
  if (runs_) runs_->walk_finished(purpose_ == Purpose::time);
  finder_.walk_finished();
}

LONGPOLE_INLINE inline std::uint64_t RequestTracer::request_of(const nettrace::Guid& activity) const {
  const std::uint64_t own = activity_of(activity);
  if (outer_activities_.empty()) return own;
  const auto outer = outer_activities_.find(own);
  return outer == outer_activities_.end() ? own : outer->second;
}

LONGPOLE_INLINE inline void RequestTracer::note_sign(RequestEvent kind, const Occurrence& at,
                                                     std::size_t code, bool was_idle) {
  if (!puts_off_walks()) return;
  history_.inference.on_event(at.thread, at.time,
                              {static_cast<std::uint32_t>(kind), static_cast<std::uint32_t>(code),
                               at.activity, kind == RequestEvent::dequeue, was_idle});
}

void RequestTracer::on_lost(std::uint64_t /*events*/) {
  finder_.note_gap(now_ - kLossReach, now_ + kLossReach);
}

// If the trace's clock steps back, `now_` stands still until it has caught up, and requests meanwhile would
// seem to take no time. A live stream is not checked, since its events can simply be late.
void RequestTracer::check_clock(Nanos time) {
  if (purpose_ == Purpose::time || now_ - time < kClockStep || stepped_back_at_ == now_) return;
  stepped_back_at_ = now_;
  finder_.note_gap(now_, now_);
  warnings_.add(Warning::clock_stepped_back, "by " + format_duration(now_ - time));
}

LONGPOLE_INLINE inline StackId RequestTracer::name(std::span<const Address> addresses, std::uint64_t key) {
  const StackId stack = namer_.name(addresses, key, now_);
  ++stacks_seen_;
  stacks_with_gaps_ += history_.traits.of(stack).has_gap ? 1 : 0;
  return stack;
}

LONGPOLE_INLINE inline StackId RequestTracer::stack_of(const nettrace::Event& event) {
  if (event.stack.empty() || purpose_ == Purpose::time) return StackId::none;
  return name(event.stack, hash_of_stack(event));
}

StackId RequestTracer::site_of(const nettrace::Event& event) {
  return history_.sites.inside_middleware(stack_of(event));
}

// The stack of the code that completed the task. Naming cuts a continuation's stack where that code's frames
// begin, so this names the frames beyond the cut.
StackId RequestTracer::completer_of(const nettrace::Event& event) {
  if (event.stack.empty() || purpose_ == Purpose::time) return StackId::none;
  const std::uint64_t hash = hash_of_stack(event);
  std::span<const Address> addresses = event.stack;
  for (bool is_first = true; !addresses.empty(); is_first = false) {
    const StackId stack = name(addresses, hash + (event.stack.size() - addresses.size()));
    StackTraitsTable& traits = history_.traits;
    const std::uint32_t depth = traits.of(stack).depth;
    const bool is_plumbing = traits.of(stack).is_continuation &&
                             (is_first || (depth <= kPlumbingDepth && !traits.of(stack).ends_race));
    if (!is_plumbing) return is_first ? StackId::none : stack;
    addresses = addresses.subspan(std::min<std::size_t>(depth, addresses.size()));
  }
  return StackId::none;
}

void RequestTracer::on_request_event(RequestEvent kind, const nettrace::Event& event, const Occurrence& at) {
  check_clock(header_.since_start(event.ticks));
  note_sign(kind, at, 0);
  if (kind == RequestEvent::diagnostic) return on_diagnostic(event.payload, at);
  if (runs_) return;
  if (kind == RequestEvent::request_stop)
    return finder_.on_stop(flows_.on_request(at, StepType::request_stop));
  ByteCursor payload(event.payload);
  std::string method = read_utf16(payload);
  finder_.on_start(flows_.on_request(at, StepType::request_start), std::move(method), read_utf16(payload));
}

void RequestTracer::on_diagnostic(Bytes payload, const Occurrence& at) {
  DiagnosticEvent& event = diagnostic_;
  event.read(payload);
  if (event.name == kRouteEvent) {
    if (const auto* values = event.find("*Enumerate")) finder_.on_routed(at.activity, *values);
    finder_.on_connection_header(at.activity, event["HeaderConnection"]);
  } else if (event.name == kActionEvent) {
    finder_.on_template(at.activity, event["Template"]);
  } else if (event.name == kResponseEvent || event.name == kFailureEvent) {
    if (const std::string_view status = event["StatusCode"]; !status.empty())
      finder_.on_response(at.activity, status, event["ContentType"], event["TraceId"]);
  } else if (purpose_ == Purpose::time) {
    return;
  } else if (event.name == kHttpCallEvent) {
    flows_.on_client_call(
        at, history_.calls.request(event["Authority"], event["AbsolutePath"], event["ContentType"]));
  } else if (const auto* sql = event.find(kSqlField)) {
    flows_.on_client_call(at, history_.calls.query(*sql));
  }
}

void RequestTracer::on_sql_command(const nettrace::Event& event, Occurrence& at) {
  if (outer_activities_.size() == RequestFinder::kMaxOpen) outer_activities_.clear();
  at.activity = request_of(event.related_activity);
  if (const std::uint64_t own = activity_of(event.activity); own != 0) outer_activities_[own] = at.activity;
  if (purpose_ == Purpose::time) return;
  ByteCursor payload(event.payload);
  const ClientCallId call = history_.calls.query(read_utf16(payload));
  note_sign(RequestEvent::sql_command, at, index_of(call));
  flows_.on_client_call(at, call);
}

void RequestTracer::on_task_name(RequestEvent kind, const nettrace::Event& event, const Occurrence& at) {
  ByteCursor payload(event.payload);
  const auto task = payload.fixed<std::uint32_t>();
  if (kind == RequestEvent::task_named && event.stack.empty()) {
    is_by_names_ = true;
    history_.states.expect_samples_on_demand();
  }
  if (purpose_ == Purpose::time && !runs_) return;
  if (kind == RequestEvent::task_named) {
    const TaskName name = async_calls_.on_named(task, take_utf16(payload), at.activity);
    note_sign(kind, at, index_of(name));
    if (runs_) runs_->on_named(at, task, name);
  } else {
    note_sign(kind, at, index_of(async_calls_.name_of(task)));
    flows_.on_task_completed(at, task);
    if (runs_) runs_->on_ended(at, task);
    async_calls_.on_ended(task);
  }
}

LONGPOLE_INLINE inline void RequestTracer::on_task_event(RequestEvent kind, const nettrace::Event& event,
                                                         Occurrence& at) {
  ByteCursor payload(event.payload);
  if (kind != RequestEvent::continuation_end) payload.take(8);  // The current scheduler and task.
  const auto task = payload.fixed<std::uint32_t>();
  if (!payload.ok()) return;
  if (kind == RequestEvent::wait_begin) return on_wait_begin(payload, task, event, at);
  note_sign(kind, at, kind == RequestEvent::task_completed ? index_of(async_calls_.name_of(task)) : 0);
  if (kind == RequestEvent::wait_end) {
    on_wait_end(task, event, at);
  } else if (kind == RequestEvent::continuation_end) {
    flows_.on_continuation_end(at, task);
  } else {
    flows_.on_task_completed(at, task);
  }
}

LONGPOLE_INLINE inline void RequestTracer::on_wait_begin(ByteCursor payload, std::uint32_t task,
                                                         const nettrace::Event& event, Occurrence& at) {
  const bool blocks = payload.fixed<std::uint32_t>() == kBlockingWait;
  const auto waiter = payload.fixed<std::uint32_t>();
  const bool is_copy = is_by_names_ && !event.stack.empty();
  if (is_copy && purpose_ == Purpose::time) return;
  at.stack = blocks ? site_of(event) : stack_of(event);
  if (history_.traits.of(at.stack).serves_stream) finder_.on_streaming_method(at.activity);

  const bool follows_calls = !blocks && (runs_ || (is_by_names_ && purpose_ == Purpose::explain));
  if (follows_calls && at.stack != StackId::none) async_calls_.on_sighted(waiter, task, at.stack);
  if (is_copy && !blocks) return;
  if (!is_copy) note_sign(RequestEvent::wait_begin, at, index_of(at.stack));
  const StepId begin = flows_.on_wait_begin(at, task, waiter, blocks);
  if (follows_calls && begin != StepId::none) async_calls_.on_await(begin, waiter, task, at.activity);
  finder_.on_await(begin);
}

LONGPOLE_INLINE inline void RequestTracer::on_wait_end(std::uint32_t task, const nettrace::Event& event,
                                                       Occurrence& at) {
  if (!flows_.has_just_resumed(at)) at.stack = completer_of(event);
  const StepId id = flows_.on_wait_end(at, task);
  finder_.on_resumed(id);
  if (async_calls_.awaits.count() == 0) return;
  const Step* end = history_.steps.find(id);
  Await* await =
      end == nullptr || end->type != StepType::await_end ? nullptr : async_calls_.await_at(end->from);
  if (await == nullptr) return;
  await->end = id;

  // A timer that ends anything but a delay has won a race.
  const Step* waker = history_.steps.find(end->previous);
  const Step* begin = history_.steps.find(await->begin);
  if (!is_by_names_ || waker == nullptr || waker->type != StepType::timer_fired || begin == nullptr ||
      await->callee != AsyncCallId::none || async_calls_.is_delay(await->awaited))
    return;
  async_stacks_.name(finder_.awaits_of(begin->activity));
  finder_.on_timed_out(await->begin);
}

LONGPOLE_INLINE inline void RequestTracer::on_pool_event(RequestEvent kind, const nettrace::Event& event,
                                                         Occurrence& at) {
  ByteCursor payload(event.payload);
  const auto id = payload.fixed<std::uint64_t>();
  if (!payload.ok()) return;
  const bool is_copy = is_by_names_ && !event.stack.empty();
  if (kind == RequestEvent::enqueue) {
    at.stack = stack_of(event);
    if (is_copy) return flows_.on_enqueue_sighted(at, id);
    note_sign(kind, at, 0);
    flows_.on_enqueue(at, id);
  } else if (kind == RequestEvent::dequeue) {
    // A thread that leaves work in the queue for long was not idle.
    if (!is_copy) note_sign(kind, at, 0, flows_.on_dequeue(at, id) < kLongSilence);
  } else if (payload.fixed<std::uint32_t>() != kTimerTransfer) {
    return;
  } else if (kind == RequestEvent::timer_fired) {
    flows_.on_timer_fired(at, id);
  } else {
    take_utf16(payload);
    payload.take(4);  // Whether it can fire more than once.
    const auto milliseconds = payload.fixed<std::int32_t>();
    if (payload.ok() && milliseconds >= 0) flows_.on_timer_set(at, id, milliseconds * kMillisecond);
  }
}

void RequestTracer::on_runtime_event(RequestEvent kind, const nettrace::Event& event, Occurrence& at) {
  PayloadCursor payload(event, header_.pointer_size);
  switch (kind) {
    case RequestEvent::thread_sample:
      note_sampler_tick();
      at.stack = site_of(event);
      flows_.on_sample(at, payload.u32() == kInNativeCode);
      break;
    case RequestEvent::cpu_sample:
      if (purpose_ == Purpose::explain)
        at.stack = history_.sites.inside_middleware(namer_.name_managed_frames(event.stack, now_));
      history_.states.on_cpu_sample(at.thread, now_, at.stack,
                                    std::clamp(payload.fixed<Nanos>(), kMicrosecond, kSecond));
      break;
    case RequestEvent::jit_start: history_.runtime_work.begin(at.thread, now_, WaitOn::jit); break;
    case RequestEvent::exception_thrown:
      history_.runtime_work.begin(at.thread, now_, WaitOn::exceptions);
      break;
    case RequestEvent::exception_caught:
      history_.runtime_work.end(at.thread, now_, WaitOn::exceptions);
      break;
    case RequestEvent::gc_end: history_.pauses.on_end(payload.u32()); break;
    case RequestEvent::contention_start: {
      at.stack = site_of(event);
      payload.take(3);  // Flags and the runtime's id. Before .NET 8 nothing follows, which reads as zero.
      const Address lock = payload.pointer();
      payload.skip_pointers(1);
      const ThreadId owner{knows_lock_owners_ ? payload.u64() : 0};
      has_lock_owner_ = has_lock_owner_ || owner != ThreadId::none;
      flows_.on_contention_start(at, lock, owner);
      break;
    }
    case RequestEvent::contention_stop:
      longest_contention_ = std::max(longest_contention_, flows_.on_contention_stop(at));
      break;
    case RequestEvent::gc_triggered: history_.pauses.on_triggered(site_of(event)); break;
    case RequestEvent::gc_start:
      if (const auto start = parse_gc_start(payload)) history_.pauses.on_start(*start);
      break;
    case RequestEvent::suspend_begin: history_.pauses.on_suspend(at.thread, payload.u32(), now_); break;
    default: history_.pauses.on_restart(at.thread, now_);
  }
}

// The runtime's sampler ticks by the clock, so only a collection, a stop or the end of a burst makes it miss
// a turn.
void RequestTracer::note_sampler_tick() {
  constexpr Nanos kShortestRestBetweenBursts = 500 * kMillisecond;
  constexpr Nanos kTicksOfABeat = 3;
  const Nanos last = std::exchange(last_sample_, now_);
  if (now_ - last < Stops::kShortestStall + 2 * header_.sample_period) {
    ticked_for_ += now_ - last;
    return;
  }
  if (ticked_for_ < kTicksOfABeat * header_.sample_period || finder_.spans_gap(last, now_) ||
      (history_.states.is_on_demand() && now_ - last >= kShortestRestBetweenBursts) ||
      history_.pauses.touches(last))
    return;
  history_.stops.note_missed_sample(last, now_);
}

void RequestTracer::on_code_event(const nettrace::Event& event) {
  const EventKind kind = code_events_(*event.type);
  namer_.follow(kind, event, now_);
  if (kind == EventKind::method_rundown && !rundown_start_) rundown_start_ = now_;
  if (kind == EventKind::method_load) history_.runtime_work.end(event.thread, now_, WaitOn::jit);
}

void RequestTracer::on_mark(RequestEvent kind, const nettrace::Event& event) {
  if (kind == RequestEvent::cost_mark) {
    report_.cost = parse_cost_mark(event.payload);
    return;
  }
  ByteCursor payload(event.payload);
  const Nanos from = header_.since_start(payload.fixed<nettrace::Ticks>());
  const Nanos until = header_.since_start(payload.fixed<nettrace::Ticks>());
  if (!payload.ok() || until < from) return;
  if (kind == RequestEvent::gap_mark) {
    finder_.note_gap(from, until);
    if (runs_ && until > from) runs_->forget();
    return;
  }
  if (window_end_) end_stretch(false);
  window_end_ = until;
  finder_.begin_stretch(stretch_start_ = now_);
  flows_.forget();
  async_calls_.forget();
  if (runs_) runs_->forget();
  finder_.open_window({from, until});
  if (report_.windows.size() < kMaxWindowsListed) {
    report_.windows.push_back({from, until, WallTime{static_cast<std::int64_t>(header_.start) + from}});
  }
}

void RequestTracer::list_missing(TracedRequests& traced) const {
  const RequestCounts& counts = traced.counts;
  const auto lacks = [&](bool is_missing, std::string_view what, std::string_view provider, bool is_vital) {
    if (!is_missing) return;
    traced.missing.push_back(std::string(what) + " (" + std::string(provider) + ")");
    traced.report.can_explain = traced.report.can_explain && !is_vital;
  };
  const bool has_waits = seen(RequestEvent::wait_end) > 0 && seen(RequestEvent::continuation_end) > 0;
  // Events may be absent because the service never awaited or collected. Only in our own recordings is that
  // sure to be the reason.
  const bool is_ours = !report_.windows.empty();
  const bool may_await =
      counts.changed_thread > 0 || counts.complete == 0 || seen(RequestEvent::wait_begin) > 0;
  lacks(counts.started + traced.unfinished == 0 && !runs_, "requests", kHostingProvider, true);
  lacks(counts.with_id == 0 && !runs_ && (!is_ours || counts.started > 0), "activity ids", kTaskProvider,
        true);
  lacks(!is_ours && !has_waits && may_await, "task waits", kTaskProvider, true);
  const bool stands_still = is_ours && counts.started == 0 && traced.unfinished > 0;
  lacks(seen(RequestEvent::dequeue) == 0 && !stands_still, "the thread pool's queue", kPoolProvider, true);
  lacks(!is_ours && seen(RequestEvent::suspend_begin) + seen(RequestEvent::contention_start) == 0,
        "GC pauses and locks", kRuntimeProvider, seen(RequestEvent::thread_sample) > 0);
  lacks(seen(RequestEvent::thread_sample) + seen(RequestEvent::on_demand_mark) == 0, "stack samples",
        kSampleProvider, false);
}

// Tracing spends some of a quota too, so the time between the windows is told apart.
HostReport RequestTracer::report_on_host() {
  const Stops& stops = history_.stops;
  const bool is_sampled = seen(RequestEvent::thread_sample) > 0 && !history_.states.is_on_demand();
  const Nanos from = report_.windows.empty() ? first_event_ : report_.windows.front().start;
  const Nanos until = window_end_.value_or(rundown_start_.value_or(now_));
  HostReport host = stops.report(from, until, is_sampled, warnings_);
  host.processors = header_.processors;
  if (!report_.cost || report_.windows.empty()) return host;
  host.watched = host.throttled = host.frozen = 0;
  for (const TracedWindow& window : report_.windows) {
    host.watched += window.end - window.start;
    host.throttled += stops.total(Kind::throttled, window.start, window.end);
    host.frozen += stops.total(Kind::frozen, window.start, window.end);
  }
  const Nanos end = std::max(until, report_.cost->duration);
  host.untraced = host.sees_cgroup ? end - from - host.watched : 0;
  host.throttled_untraced = stops.total(Kind::throttled, from, end) - host.throttled;
  return host;
}

TracedRequests RequestTracer::finish() {
  TracedRequests traced{
      .report = report_,
      .samples = seen(RequestEvent::thread_sample) + seen(RequestEvent::cpu_sample),
      .has_managed_events = seen(RequestEvent::listener_found) + seen(RequestEvent::dequeue) > 0,
      .has_async_names = seen(RequestEvent::task_named) > 0,
      .kept_stacks = seen(RequestEvent::on_demand_mark) > 0 && report_.cost && !report_.cost->is_split};
  end_stretch(true);
  traced.unfinished = unfinished_;
  finder_.finish(traced.catalog);
  traced.counts = finder_.counts();
  if (runs_) {
    traced.catalog = runs_->finish();
    traced.counts.complete = runs_->complete();
    traced.async_methods = runs_->methods_seen();
  }
  traced.catalog.pool = flows_.pool_peak();
  traced.catalog.host = report_on_host();
  if (sink_.wants_calls()) traced.catalog.pauses = long_pauses(history_.pauses.all(), history_.stops, now_);
  if (!report_.windows.empty() && traced.counts.changed_thread > 0 && seen(RequestEvent::wait_begin) == 0)
    warnings_.add(Warning::awaits_unseen);
  if (longest_contention_ >= kLongSilence && !has_lock_owner_) warnings_.add(Warning::lock_holder_unknown);
  traced.unnamed_share =
      static_cast<double>(stacks_with_gaps_) / static_cast<double>(std::max<std::uint64_t>(stacks_seen_, 1));
  list_missing(traced);

  sink_.warn_of_estimates(warnings_, traced.counts.arrived_unseen);
  if (kRequestsPerGuessedRoute * traced.counts.unrouted > traced.counts.complete) {
    warnings_.add(Warning::routes_guessed, counted(traced.counts.unrouted, "request"));
  }
  if (traced.report.cost && !traced.report.cost->is_unbroken && finder_.outlasted_windows() > 0) {
    warnings_.add(Warning::long_requests_cut, counted(finder_.outlasted_windows(), "request"));
  }
  return traced;
}

}  // namespace longpole::dotnet
