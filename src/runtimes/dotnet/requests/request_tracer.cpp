#include "runtimes/dotnet/requests/request_tracer.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/utf16.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kStepsToTime = 50'000;
constexpr std::uint32_t kBlockingWait = 1;
constexpr std::uint32_t kTimerTransfer = 1;
// The runtime sends a session's events about this often, so a loss can be reported this long
// before or after it happened.
constexpr Nanos kLossReach = 100 * kMillisecond;
// A continuation's stack of at most this many frames only passes a completion on.
constexpr std::uint32_t kPlumbingDepth = 2;
// Warn if more than one request in this many has an estimated arrival. Fewer can hardly move p99.
constexpr int kRequestsPerEstimatedArrival = 100;
// Warn if more than one request in this many has no route. Some never match one, such as
// those for static files.
constexpr int kRequestsPerGuessedRoute = 10;

bool only_explains(RequestEvent kind) {
  constexpr std::array kKinds{
      RequestEvent::task_completed,   RequestEvent::wait_begin,    RequestEvent::wait_end,
      RequestEvent::continuation_end, RequestEvent::timer_set,     RequestEvent::contention_start,
      RequestEvent::contention_stop,  RequestEvent::thread_sample, RequestEvent::gc_triggered};
  return std::ranges::count(kKinds, kind) > 0;
}

}  // namespace

RequestTracer::RequestTracer(CodeMap& code, StackTable& stacks, RequestSink& sink, Warnings& warnings,
                             Purpose purpose, std::size_t max_steps)
    : warnings_(warnings),
      sink_(sink),
      purpose_(purpose),
      namer_(code, stacks, warnings),
      history_(stacks, purpose == Purpose::explain ? max_steps : kStepsToTime),
      flows_(history_),
      finder_(history_, sink, warnings) {
  namer_.expect_no_rundown();
}

void RequestTracer::begin(const nettrace::TraceHeader& header) {
  header_ = header;
  const nettrace::TraceHeader from_zero{.ticks_per_second = header.ticks_per_second};
  sink_.set_origin(from_zero.since_start(header.start_ticks));
}

void RequestTracer::advance_to(Nanos time) {
  now_ = std::max(now_, time);
  if (now_ - overdue_checked_at_ < kSecond) return;
  overdue_checked_at_ = now_;
  finder_.offer_overdue(now_, false);
}

bool RequestTracer::wants(const nettrace::EventType& type) const {
  if (purpose_ == Purpose::time && only_explains(request_event_of(type))) return false;
  const EventKind kind = kind_of(type);
  return request_event_of(type) != RequestEvent::other || kind == EventKind::method_load ||
         kind == EventKind::method_unload || kind == EventKind::method_rundown;
}

bool RequestTracer::wants_stack(const nettrace::EventType& type) {
  switch (request_events_(type)) {
    case RequestEvent::wait_begin:
    case RequestEvent::wait_end:
    case RequestEvent::enqueue:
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
  const Occurrence at{now_, event.thread, activity_of(event)};
  switch (kind) {
    case RequestEvent::other: namer_.follow(code_events_(*event.type), event, now_); break;
    case RequestEvent::request_start:
    case RequestEvent::request_stop:
    case RequestEvent::diagnostic: on_request_event(kind, event, at); break;
    case RequestEvent::task_completed:
    case RequestEvent::wait_begin:
    case RequestEvent::wait_end:
    case RequestEvent::continuation_end: on_task_event(kind, event, at); break;
    case RequestEvent::enqueue:
    case RequestEvent::dequeue:
    case RequestEvent::timer_set:
    case RequestEvent::timer_fired: on_pool_event(kind, event, at); break;
    case RequestEvent::window_mark:
    case RequestEvent::gap_mark:
    case RequestEvent::cost_mark: on_mark(kind, event); break;
    default: on_runtime_event(kind, event, at);
  }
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

StackId RequestTracer::name(std::span<const Address> addresses) {
  if (addresses.empty()) return StackId::none;
  const StackId stack = namer_.name(namer_.look_up(addresses, now_));
  ++stacks_seen_;
  stacks_with_gaps_ += history_.traits.of(stack).has_gap ? 1 : 0;
  return stack;
}

StackId RequestTracer::site_in(std::span<const Address> addresses) {
  return history_.sites.inside_middleware(name(addresses));
}

// The stack of the code that completed the task. Naming cuts a continuation's stack where that code's frames
// begin, so this names the frames beyond the cut.
StackId RequestTracer::completer_of(std::span<const Address> addresses) {
  for (bool is_first = true; !addresses.empty(); is_first = false) {
    const StackId stack = name(addresses);
    const StackTraits traits = history_.traits.of(stack);
    const bool is_plumbing =
        traits.is_continuation && (is_first || (traits.depth <= kPlumbingDepth && !traits.ends_race));
    if (!is_plumbing) return is_first ? StackId::none : stack;
    addresses = addresses.subspan(std::min<std::size_t>(traits.depth, addresses.size()));
  }
  return StackId::none;
}

void RequestTracer::on_request_event(RequestEvent kind, const nettrace::Event& event, Occurrence at) {
  check_clock(header_.since_start(event.ticks));
  ByteCursor payload(event.payload);
  if (kind == RequestEvent::request_start) {
    std::string method = read_utf16(payload);
    finder_.on_start(flows_.on_request(at, StepType::request_start), std::move(method), read_utf16(payload));
  } else if (kind == RequestEvent::request_stop) {
    finder_.on_stop(flows_.on_request(at, StepType::request_stop));
  } else {
    on_diagnostic(payload, at.activity);
  }
}

// The payload is the source's name, the event's name, and then pairs of a key and a value.
void RequestTracer::on_diagnostic(ByteCursor payload, std::uint64_t activity) {
  take_utf16(payload);
  const std::string event = read_utf16(payload);
  const bool is_response = event == kResponseEvent || event == kFailureEvent;
  if (!is_response && event != kRouteEvent) return;
  std::string status;
  std::string content_type;
  for (auto pairs = payload.fixed<std::uint16_t>(); pairs > 0; --pairs) {
    const std::string key = read_utf16(payload);
    std::string value = read_utf16(payload);
    if (!payload.ok()) return;
    if (key == "StatusCode") {
      status = std::move(value);
    } else if (key == "ContentType") {
      content_type = std::move(value);
    } else if (key == "*Enumerate" && !is_response) {
      finder_.on_routed(activity, value);
    }
  }
  if (is_response && !status.empty()) finder_.on_response(activity, status, content_type);
}

void RequestTracer::on_task_event(RequestEvent kind, const nettrace::Event& event, Occurrence at) {
  ByteCursor payload(event.payload);
  if (kind != RequestEvent::continuation_end) payload.take(8);  // The current scheduler and task.
  const auto task = payload.fixed<std::uint32_t>();
  if (!payload.ok()) return;
  if (kind == RequestEvent::wait_begin) {
    const bool blocks = payload.fixed<std::uint32_t>() == kBlockingWait;
    at.stack = blocks ? site_in(event.stack) : name(event.stack);
    if (history_.traits.of(at.stack).serves_stream) finder_.on_streaming_method(at.activity);
    finder_.on_await(flows_.on_wait_begin(at, task, blocks));
  } else if (kind == RequestEvent::wait_end) {
    if (!flows_.has_just_resumed(at)) at.stack = completer_of(event.stack);
    finder_.on_resumed(flows_.on_wait_end(at, task));
  } else if (kind == RequestEvent::continuation_end) {
    flows_.on_continuation_end(at, task);
  } else {
    flows_.on_task_completed(at, task);
  }
}

void RequestTracer::on_pool_event(RequestEvent kind, const nettrace::Event& event, Occurrence at) {
  ByteCursor payload(event.payload);
  const auto id = payload.fixed<std::uint64_t>();
  if (!payload.ok()) return;
  if (kind == RequestEvent::enqueue) {
    if (purpose_ == Purpose::explain || !flows_.knows_role(at.thread)) at.stack = name(event.stack);
    flows_.on_enqueue(at, id);
  } else if (kind == RequestEvent::dequeue) {
    flows_.on_dequeue(at, id);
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

void RequestTracer::on_runtime_event(RequestEvent kind, const nettrace::Event& event, Occurrence at) {
  PayloadCursor payload(event, header_.pointer_size);
  switch (kind) {
    case RequestEvent::thread_sample:
      at.stack = site_in(event.stack);
      flows_.on_sample(at, payload.u32() == kInNativeCode);
      break;
    case RequestEvent::contention_start: {
      at.stack = site_in(event.stack);
      payload.take(3);  // Flags and the runtime's id. Before .NET 8 nothing follows, which reads as zero.
      const Address lock = payload.pointer();
      payload.skip_pointers(1);
      flows_.on_contention_start(at, lock, ThreadId{payload.u64()});
      break;
    }
    case RequestEvent::contention_stop: flows_.on_contention_stop(at); break;
    case RequestEvent::gc_triggered: history_.pauses.on_triggered(site_in(event.stack)); break;
    case RequestEvent::gc_start:
      if (const auto start = parse_gc_start(payload)) history_.pauses.on_start(*start);
      break;
    case RequestEvent::suspend_begin: history_.pauses.on_suspend(at.thread, payload.u32(), now_); break;
    default: history_.pauses.on_restart(at.thread, now_);
  }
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
    return;
  }
  flows_.forget();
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
  lacks(counts.started == 0, "requests", kHostingProvider, true);
  lacks(counts.with_id == 0 && (!is_ours || counts.started > 0), "activity ids", kTaskProvider, true);
  lacks(!is_ours && !has_waits && may_await, "task waits", kTaskProvider, true);
  lacks(seen(RequestEvent::dequeue) == 0, "the thread pool's queue", kPoolProvider, true);
  lacks(!is_ours && seen(RequestEvent::suspend_begin) + seen(RequestEvent::contention_start) == 0,
        "GC pauses and locks", kRuntimeProvider, seen(RequestEvent::thread_sample) > 0);
  lacks(seen(RequestEvent::thread_sample) == 0, "stack samples", kSampleProvider, false);
}

TracedRequests RequestTracer::finish() {
  TracedRequests traced{.report = report_, .samples = seen(RequestEvent::thread_sample)};
  finder_.offer_overdue(now_, true);
  finder_.finish(traced.catalog);
  traced.counts = finder_.counts();
  traced.unnamed_share =
      static_cast<double>(stacks_with_gaps_) / static_cast<double>(std::max<std::uint64_t>(stacks_seen_, 1));
  list_missing(traced);

  if (kRequestsPerEstimatedArrival * traced.counts.arrived_unseen > traced.counts.complete) {
    warnings_.add(Warning::arrival_estimated, counted(traced.counts.arrived_unseen, "request"));
  }
  if (kRequestsPerGuessedRoute * traced.counts.unrouted > traced.counts.complete) {
    warnings_.add(Warning::routes_guessed, counted(traced.counts.unrouted, "request"));
  }
  if (traced.report.cost && !traced.report.cost->is_unbroken && finder_.outlasted_windows() > 0) {
    warnings_.add(Warning::long_requests_cut, counted(finder_.outlasted_windows(), "request"));
  }
  return traced;
}

}  // namespace longpole::dotnet
