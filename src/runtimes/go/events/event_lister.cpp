#include "runtimes/go/events/event_lister.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "runtimes/go/order/observer.h"
#include "runtimes/go/symbols/symbols.h"

namespace longpole::go {
namespace {

using go_trace::Meaning;

// The scheduler's replay has already refused any other status.
constexpr std::array<std::string_view, 5> kGoStatuses{"", "runnable", "running", "syscall", "waiting"};
constexpr std::array<std::string_view, 5> kProcStatuses{"", "running", "idle", "syscall",
                                                        "syscall_abandoned"};

class EventLister : public Observer<ScheduledGoroutine> {
 public:
  [[nodiscard]] static bool wants_details() { return true; }

  EventLister(const EventFilter& filter, StackTable& stacks, std::function<void(const ListedEvent&)> on_event,
              Warnings& warnings)
      : filter_(filter), symbols_(stacks, warnings), on_event_(std::move(on_event)) {}

  void begin_generation(const go_trace::Generation& generation, const TraceClock& clock) {
    generation_ = &generation;
    symbols_.load(generation);
    start_ = clock.start();
    since_ = resolve(filter_.since, 0);
    until_ = resolve(filter_.until, kForever);
  }

  [[gnu::noinline]] void on_event(const Event<Goroutine>& event) {
    if (event.time > until_) throw ListingOver();
    // A GoStart belongs to its target, since the thread held no goroutine before it.
    const Goroutine* subject = event.type == go_trace::Type::GoStart ? event.target : event.self;
    const GoroutineId goroutine = subject == nullptr ? GoroutineId::none : subject->id;
    if (!admits(event.time, event.thread(), goroutine,
                event.target == nullptr ? GoroutineId::none : event.target->id))
      return;

    const go_trace::TypeSpec& spec = go_trace::spec_of(event.type);
    start_event(spec.name, event.time, event.thread(), goroutine);
    for (std::size_t i = 0; i < spec.argument_count; ++i) add_field(spec.arguments[i], event.arguments[i]);
    on_event_(listed_);
  }

  void on_sample(const go_trace::Generation::CpuSample& sample, Nanos time, Goroutine* /*sampled*/) {
    const ThreadId thread{sample.thread};
    const GoroutineId goroutine{sample.goroutine};
    if (!admits(time, thread, goroutine, GoroutineId::none)) return;
    start_event("CPUSample", time, thread, goroutine);
    listed_.stack = symbols_.stack(sample.stack);
    on_event_(listed_);
  }

 private:
  [[nodiscard]] Nanos resolve(const std::optional<Moment>& moment, Nanos absent) const {
    if (!moment) return absent;
    if (const auto offset = moment->offset(start_)) return *offset;
    throw Error("this trace has no wall clock; Go records one from 1.25 on",
                "Give --since and --until as offsets from the start, such as 2.5s.");
  }

  [[nodiscard]] bool admits(Nanos time, ThreadId thread, GoroutineId goroutine, GoroutineId target) const {
    return time >= since_ && time <= until_ && (!filter_.thread || filter_.thread == thread) &&
           (!filter_.goroutine || filter_.goroutine == goroutine ||
            (target != GoroutineId::none && filter_.goroutine == target));
  }

  void start_event(std::string_view type, Nanos time, ThreadId thread, GoroutineId goroutine) {
    listed_.type = type;
    listed_.time = time;
    listed_.wall_time = start_ ? std::optional(WallTime{static_cast<Nanos>(*start_) + time}) : std::nullopt;
    listed_.thread = thread == ThreadId{go_trace::kNoThread} ? std::nullopt : std::optional(thread);
    listed_.goroutine = goroutine == GoroutineId::none ? std::nullopt : std::optional(goroutine);
    listed_.fields.clear();
    listed_.stack = StackId::none;
  }

  void add_field(const go_trace::ArgumentSpec& spec, std::uint64_t value) {
    const auto add = [&](auto shown) { listed_.fields.push_back({spec.name, shown}); };
    switch (spec.meaning) {
      case Meaning::number: add(value); break;
      case Meaning::id:
        if (value != go_trace::kNoThread) add(ListedEvent::Id{value});
        break;
      case Meaning::string: add(generation_->string(value)); break;
      case Meaning::go_status: add(kGoStatuses.at(value)); break;
      case Meaning::proc_status: add(kProcStatuses.at(value)); break;
      case Meaning::stack:
        if (spec.name == "stack") {
          listed_.stack = symbols_.stack(value);
        } else {
          add(symbols_.stack(value));
        }
        break;
      case Meaning::sequence: break;  // The order of the list already shows it.
    }
  }

  EventFilter filter_;
  Symbols symbols_;
  std::function<void(const ListedEvent&)> on_event_;
  const go_trace::Generation* generation_ = nullptr;
  std::optional<WallTime> start_;
  Nanos since_ = 0;
  Nanos until_ = kForever;
  ListedEvent listed_;
};

}  // namespace

std::unique_ptr<TracePass> list_events(const EventFilter& filter, StackTable& stacks,
                                       std::function<void(const ListedEvent&)> on_event, Warnings& warnings) {
  return std::make_unique<ObserverPass<EventLister>>(filter, stacks, std::move(on_event), warnings);
}

}  // namespace longpole::go
