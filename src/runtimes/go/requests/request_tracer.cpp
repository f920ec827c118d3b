#include "runtimes/go/requests/request_tracer.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <utility>
#include <vector>

#include "base/inline.h"
#include "paths/process_pauses.h"
#include "paths/stopped_arrivals.h"
#include "runtimes/go/order/observer.h"
#include "runtimes/go/requests/annotator.h"
#include "runtimes/go/requests/carried_requests.h"
#include "runtimes/go/requests/event_stacks.h"
#include "runtimes/go/requests/open_requests.h"
#include "runtimes/go/requests/run_finder.h"
#include "runtimes/go/requests/task_finder.h"
#include "runtimes/go/symbols/block_reasons.h"
#include "runtimes/go/symbols/symbols.h"
#include "runtimes/go/walk/span_recorder.h"

namespace longpole::go {
namespace {

using go_trace::Type;

// A request is recognised a little after it started, at its first event.
constexpr Nanos kRecognitionDelay = 10 * kMillisecond;
// 28 MB of history, which fits beside a recorder's ring.
constexpr std::size_t kFrugalSpans = 700'000;
// Past this many goroutines, each further one takes the memory of this many spans, down to a tenth of them.
constexpr std::size_t kManyGoroutines = 150'000;
constexpr std::size_t kSpansPerGoroutine = 6;
// The first requests are held back for at most this much history, none of which can be dropped meanwhile.
constexpr std::size_t kSpansWhileHolding = 300'000;

// Sends each event to the SpanRecorder, and then to the request finders.
class RequestTracer : public Observer<TracedGoroutine> {
 public:
  RequestTracer(TracerOptions options, StackTable& stacks, RequestSink& sink, RequestCatalog& catalog,
                Warnings& warnings)
      : options_(std::move(options)),
        wants_threads_(options_.host != nullptr),
        wants_annotations_(sink.wants_annotations()),
        wants_calls_(sink.wants_calls()),
        stacks_(stacks),
        catalog_(catalog),
        symbols_(stacks, warnings),
        traits_(stacks, options_.handler),
        span_recorder_(stacks, traits_, options_.host),
        sink_(sink, span_recorder_.history().stops, !options_.handler),
        endpoints_(sink, warnings),
        outlet_(sink_, PathWalker(span_recorder_.history(), traits_, warnings), endpoints_, warnings),
        clock_(warnings),
        streams_(traits_),
        served_(traits_, streams_, endpoints_, outlet_, options_.is_prompt),
        tasks_(traits_, streams_, endpoints_, served_, outlet_, clock_, warnings,
               options_.mode == RequestMode::automatic),
        http_(traits_, streams_, tasks_, served_, endpoints_, outlet_, clock_,
              options_.mode != RequestMode::tasks),
        open_({traits_, span_recorder_, streams_, tasks_, http_, served_, endpoints_, outlet_, sink_},
              options_.mode != RequestMode::tasks),
        runs_(stacks, traits_, span_recorder_.history().spans, http_),
        annotator_(tasks_, outlet_),
        carried_(stacks),
        warnings_(warnings) {}

  [[nodiscard]] bool wants_details() const { return wants_threads_ || wants_annotations_; }

  void begin_generation(const go_trace::Generation& generation, const TraceClock& clock) {
    sink_.set_origin(clock.origin());
    if (generation_ == nullptr) sink_.set_wall_start(clock.start());
    prepare_stops(generation, clock);
    clock_.begin_generation(clock);
    generation_ = &generation;
    symbols_.load(generation);
    traits_.load(generation, symbols_);
    event_stacks_.load(symbols_, traits_);
    reasons_.load(generation);
    annotator_.begin_generation(generation);
    if (!carried_.is_empty()) carried_.end_gap(generation, clock.scale().base);
  }

  LONGPOLE_INLINE void on_event(const Event<Goroutine>& event) {
    const auto stack = [&](std::size_t argument)
                           LONGPOLE_INLINE_LAMBDA { return event_stacks_[event.arguments[argument]]; };
    const Nanos now = event.time;
    History& history = span_recorder_.history();
    history.note_event(now);
    if (wants_threads_) history.span_stops.set_thread(event.thread());

    switch (event.type) {
      case Type::ProcsChange: processors_ = event.arguments[0]; break;
      case Type::GoStart: span_recorder_.resume(*event.target, now, Kind::running); break;
      case Type::GoStop: suspend(*event.self, now, Kind::runnable, stack(1)); break;
      case Type::GoBlock: suspend(*event.self, now, reasons_.kind(event.arguments[0]), stack(1)); break;
      case Type::GoUnblock:
        span_recorder_.wake(*event.target, now, act(event.self, now, stack(2), true));
        if (wants_calls_) [[unlikely]]
          outlet_.show_call(event.target->last);
        break;
      case Type::GoSyscallBegin: suspend(*event.self, now, Kind::syscall, stack(1)); break;
      case Type::GoSyscallEnd: span_recorder_.resume(*event.self, now, Kind::running); break;
      case Type::GoSyscallEndBlocked: span_recorder_.resume(*event.self, now, Kind::runnable); break;

      case Type::GoCreate: create(event, stack(1).id, stack(2), Kind::runnable); break;
      case Type::GoCreateBlocked: create(event, stack(1).id, stack(2), Kind::channel); break;
      case Type::GoCreateSyscall:
        span_recorder_.create(*event.target, now, nullptr, StackId::none, Kind::syscall);
        break;
      case Type::GoDestroy:
      case Type::GoDestroySyscall:
        span_recorder_.exit(*event.self, now);
        if (options_.handler) runs_.exited(*event.self, now);
        http_.exited(*event.self, now);
        break;
      case Type::GoSwitchDestroy: SpanRecorder::leave_family(*event.self); [[fallthrough]];
      case Type::GoSwitch: span_recorder_.switch_to(*event.self, now, *event.target); break;
      case Type::GoStatus: describe(*event.target, now, {}); break;
      case Type::GoStatusStack: describe(*event.target, now, stack(3)); break;

      case Type::GCBegin: collection_trigger_ = stack(1).id; break;
      case Type::GCSweepBegin: catch_at(event.self, now, stack(0)); break;
      case Type::GCMarkAssistBegin:
        span_recorder_.begin_assist(*event.self, now, stack(0).id);
        find_http(*event.self, now, stack(0), true);
        break;
      case Type::GCMarkAssistActive:
        if (event.target != nullptr) span_recorder_.begin_assist(*event.target, now, StackId::none);
        break;
      case Type::GCMarkAssistEnd: span_recorder_.end_assist(*event.self, now); break;
      case Type::STWBegin:
        stop_world(now, generation_->string(event.arguments[0]), stack(1).id);
        // Our own poll of a short heap page leaves no other stack in its handler.
        if (event.self != nullptr && stack(1).http == HttpStep::not_a_request)
          http_.saw(*event.self, now, stack(1).id, false);
        break;
      case Type::STWEnd: start_world(now); break;

      case Type::UserTaskBegin:
        annotate(event, stack(3));
        if (options_.mode == RequestMode::http) break;
        tasks_.begin({event.arguments[0], event.arguments[1], generation_->string(event.arguments[2]), now,
                      stack(3).id},
                     *event.self);
        break;
      case Type::UserTaskEnd:
        annotate(event, stack(1));
        if (is_capturing(event.self)) {
          tasks_.forget(event.arguments[0]);
        } else if (options_.mode != RequestMode::http) {
          tasks_.end(event.arguments[0], now, *event.self);
        }
        break;
      case Type::UserRegionBegin:
      case Type::UserRegionEnd: annotate(event, stack(2)); break;
      case Type::UserLog: annotate(event, stack(3)); break;
      default: break;
    }
  }

  void on_sample(const go_trace::Generation::CpuSample& sample, Nanos now, Goroutine* sampled) {
    span_recorder_.history().note_event(now);
    span_recorder_.history().span_stops.begin_sample(
        now, wants_threads_ ? ThreadId{sample.thread} : ThreadId::none);
    if (sampled == nullptr || sampled->kind != Kind::running) return;
    const EventStack stack = event_stacks_[sample.stack];
    span_recorder_.catch_at(*sampled, now, stack.id);
    // A sample's time is less exact than an event's, so it may name a request but not start or end one.
    const HttpStep step = stack.http;
    const Serving serving = sampled->http.serving;
    const bool is_open =
        serving == Serving::handling || serving == Serving::reading || serving == Serving::awaiting;
    const bool is_inside = step == HttpStep::handling || step == HttpStep::maybe_cut;
    if ((is_open && is_inside) || step == HttpStep::delegated || step == HttpStep::by_pattern)
      find_http(*sampled, now, stack, true);
  }

  // Keeps history only as far back as an open request can reach, and within the budget.
  void on_progress(GoroutineTable<Goroutine>& alive, Nanos now) {
    SpanLog& spans = span_recorder_.history().spans;
    const std::size_t most_held =
        std::min(kSpansWhileHolding, options_.max_spans == 0 ? kSpansWhileHolding : options_.max_spans / 2);
    if (served_.is_holding() && (served_.is_full() || spans.size() >= most_held)) release(true);
    if (options_.max_spans == 0) return spans.drop_ended_before(now);
    if (served_.is_holding() || spans.next_position() < next_trim_) return;
    const std::size_t surplus = std::max(alive.size(), kManyGoroutines) - kManyGoroutines;
    const std::size_t budget =
        options_.max_spans - std::min(kSpansPerGoroutine * surplus, options_.max_spans / 10 * 9);
    next_trim_ = spans.next_position() + std::min(4 * (alive.size() + tasks_.open_count()), budget / 8);

    Nanos horizon = std::min({now - kRecognitionDelay, tasks_.earliest_start(), carried_.earliest_start(),
                              outlet_.earliest_start()});
    alive.for_each(
        [&](const Goroutine& each) { horizon = std::min(horizon, HttpFinder::earliest_start(each)); });
    spans.drop_ended_before(horizon);
    if (spans.size() <= budget) return;

    outlet_.catch_up();
    std::vector<SpanPosition> latest;
    if (budget > options_.max_spans / 2)
      alive.for_each([&](const Goroutine& each) { latest.push_back(each.last); });
    spans.drop_older_half(latest, horizon);
    if (surplus > 0) spans.shrink_to_fit();
  }

  void end_generation(GoroutineTable<Goroutine>& alive, Nanos now) {
    end_ = now;
    span_recorder_.history().note_event(now);
    span_recorder_.history().span_stops.set_thread(ThreadId::none);
    carried_.clear();
    if (options_.is_prompt) release(false);
    outlet_.catch_up();
    open_.note_overdue(alive, epoch_, now);
  }

  void on_break(GoroutineTable<Goroutine>& alive, Nanos now) {
    traits_.update_handlers();
    open_.offer_unfinished(alive, epoch_, now);
    tasks_.abandon_begun_before(kForever);
    open_pause_.reset();
    carried_.clear();
    http_.set_epoch(epoch_ = now);
  }

  // Tasks stay open across the gap, since the event that ends one has its id.
  void on_pause(GoroutineTable<Goroutine>& alive, Nanos now) {
    tasks_.abandon_begun_before(epoch_);
    boost::unordered_flat_set<GoroutineId> with_tasks;
    tasks_.for_each_open(
        [&](std::uint64_t /*id*/, const TaskFinder::OpenTask& task) { with_tasks.insert(task.goroutine); });
    carried_.begin_gap(now);
    alive.for_each([&](Goroutine& each) {
      if (each.http.serving == Serving::unknown && !with_tasks.contains(each.id)) return;
      const Nanos since = each.since;
      span_recorder_.cut(each, now);
      carried_.add(each, since);
    });
    open_pause_.reset();
    http_.set_epoch(epoch_ = now);
  }

  void finish() {
    span_recorder_.history().stops.catch_up();
    release(true);
    outlet_.catch_up();
    catalog_ = endpoints_.catalog();
    const History& history = span_recorder_.history();
    catalog_.host =
        history.stops.report(0, end_, 2 * history.span_stops.profiled_time(end_) > end_, warnings_);
    catalog_.host.processors = processors_;
    if (wants_calls_) catalog_.pauses = long_pauses(history.pauses, history.stops, end_);
    sink_.warn_of_estimates(warnings_);
    const StackId server = traits_.unknown_server();
    catalog_.unknown_server = stacks_.name(server == StackId::none ? traits_.unknown_listener() : server);
    if (server != StackId::none && !catalog_.signs.tasks)
      warnings_.add(Warning::server_unknown, catalog_.unknown_server);
  }

 private:
  // Whether the goroutine serves a pprof capture. Middleware may wrap the pprof pages too, and so make a task
  // of our own long request.
  static bool is_capturing(const Goroutine* goroutine) {
    return goroutine != nullptr && goroutine->http.serving == Serving::ignored;
  }

  void prepare_stops(const go_trace::Generation& generation, const TraceClock& clock) {
    History& history = span_recorder_.history();
    if (generation_ == nullptr) {
      std::vector<ThreadId> threads;
      for (const go_trace::Generation::Thread& thread : generation.threads) {
        if (thread.id != go_trace::kNoThread) threads.push_back(ThreadId{thread.id});
      }
      history.stops.begin(clock.origin(), threads);
    } else {
      history.stops.catch_up();
    }
    if (const auto& samples = generation.cpu_samples; !samples.empty())
      history.span_stops.note_samples(clock.scale().convert(samples.front().ticks),
                                      clock.scale().convert(samples.back().ticks));
  }

  void release(bool for_good) {
    traits_.update_handlers();
    served_.release(for_good);
  }

  LONGPOLE_INLINE void find_http(Goroutine& self, Nanos now, EventStack stack, bool by_chance) {
    if (stack.http == HttpStep::none) return;
    if (stack.http == HttpStep::by_pattern) {
      runs_.saw(self, now, stack.id, by_chance);
    } else {
      http_.saw(self, now, stack.id, by_chance);
    }
  }

  // Returns `self` if the event is its own doing, and not the scheduler's.
  LONGPOLE_INLINE Goroutine* act(Goroutine* self, Nanos now, EventStack stack, bool hands_over) {
    if (self == nullptr || self->kind != Kind::running || stack.is_scheduler) return nullptr;
    span_recorder_.call(*self, now, stack.id, hands_over);
    find_http(*self, now, stack, false);
    return self;
  }

  void catch_at(Goroutine* self, Nanos now, EventStack stack) {
    if (self == nullptr || self->kind != Kind::running) return;
    span_recorder_.catch_at(*self, now, stack.id);
    find_http(*self, now, stack, true);
  }

  LONGPOLE_INLINE void suspend(Goroutine& self, Nanos now, Kind kind, EventStack stack) {
    if (kind == Kind::runnable) {
      catch_at(&self, now, stack);
    } else {
      span_recorder_.call(self, now, stack.id);
      find_http(self, now, stack, false);
    }
    SpanRecorder::suspend(self, kind, stack.id);
  }

  LONGPOLE_INLINE void create(const Event<Goroutine>& event, StackId entry, EventStack stack, Kind kind) {
    Goroutine* creator = event.self != nullptr && event.self->kind == Kind::running ? event.self : nullptr;
    if (creator != nullptr) {
      span_recorder_.call(*creator, event.time, stack.id);
      find_http(*creator, event.time, stack, false);
    }
    span_recorder_.create(*event.target, event.time, creator, entry, kind);
    if (options_.handler) [[unlikely]] {
      runs_.created(*event.target, event.time, entry);
    } else {
      http_.created(*event.target, event.time, entry);
    }
  }

  void describe(Goroutine& goroutine, Nanos now, EventStack stack) {
    const bool is_first = goroutine.since == Goroutine::kUnseen;
    span_recorder_.describe(goroutine, epoch_, stack.id);
    if (is_first && !carried_.is_empty()) carried_.resume(goroutine);
    // A request that hangs throughout the trace has no other event.
    const bool is_unknown = goroutine.http.serving == Serving::unknown;
    if (is_unknown && (stack.http == HttpStep::handling || stack.http == HttpStep::by_pattern))
      find_http(goroutine, now, stack, false);
  }

  LONGPOLE_INLINE void annotate(const Event<Goroutine>& event, EventStack stack) {
    // A request may end here, and then needs a span that ends with it.
    if (event.type == Type::UserTaskEnd || stack.http != HttpStep::none) {
      span_recorder_.call(*event.self, event.time, stack.id);
      find_http(*event.self, event.time, stack, false);
    } else {
      span_recorder_.pass(*event.self, event.time, stack.id);
    }
    if (wants_annotations_) {
      annotator_.add(event.type, event.time, *event.self, event.arguments[0], event.arguments[1],
                     event.arguments[2]);
    }
  }

  // A collection's last pause is made by a worker, but the cycle was set off by someone's allocation.
  void stop_world(Nanos now, std::string_view reason, StackId stack) {
    const bool ends_collection = reason == "GC mark termination" && collection_trigger_ != StackId::none;
    open_pause_ = {.start = now,
                   .culprit = ends_collection ? collection_trigger_ : stack,
                   .reason = stacks_.intern_text(reason)};
  }

  void start_world(Nanos now) {
    if (!open_pause_) return;
    open_pause_->end = now;
    span_recorder_.history().pauses.add(*open_pause_);
    open_pause_.reset();
  }

  TracerOptions options_;
  bool wants_threads_;
  bool wants_annotations_;
  bool wants_calls_;
  StackTable& stacks_;
  RequestCatalog& catalog_;
  const go_trace::Generation* generation_ = nullptr;
  Symbols symbols_;
  StackTraitsTable traits_;
  EventStacks event_stacks_;
  BlockReasons reasons_;
  SpanRecorder span_recorder_;
  StoppedArrivals sink_;
  EndpointTable endpoints_;
  RequestOutlet outlet_;
  ClockGuard clock_;
  Streams streams_;
  ServedRequests served_;
  TaskFinder tasks_;
  HttpFinder http_;
  OpenRequests open_;
  RunFinder runs_;
  Annotator annotator_;
  CarriedRequests carried_;
  Warnings& warnings_;
  Nanos epoch_ = 0;  // When the trace started, or resumed after a gap.
  Nanos end_ = 0;
  std::uint64_t processors_ = 0;
  SpanPosition next_trim_ = kFirstSpan;
  StackId collection_trigger_{};
  std::optional<Overlay> open_pause_;
};

}  // namespace

TracerOptions tracer_options(const RequestOptions& options) {
  TracerOptions tracer{.mode = options.handler ? RequestMode::http : options.mode,
                       .handler = options.handler};
  if (options.is_frugal) tracer.max_spans = kFrugalSpans;
  return tracer;
}

std::unique_ptr<TracePass> trace_requests(TracerOptions options, StackTable& stacks, RequestSink& sink,
                                          RequestCatalog& catalog, Warnings& warnings) {
  return std::make_unique<ObserverPass<RequestTracer>>(std::move(options), stacks, sink, catalog, warnings);
}

}  // namespace longpole::go
