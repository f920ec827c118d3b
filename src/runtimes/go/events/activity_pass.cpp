#include "runtimes/go/events/activity_pass.h"

#include <bitset>
#include <utility>

#include "base/inline.h"
#include "runtimes/go/order/observer.h"
#include "runtimes/go/symbols/block_reasons.h"
#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/symbols/symbols.h"

namespace longpole::go {
namespace {

using go_trace::GoStatus;
using go_trace::Type;

struct ActiveGoroutine : ScheduledGoroutine {
  Activity current;  // Its actor is zero until the goroutine's first event.
  // Go's own profiles count nothing before a goroutine first runs, unless it never does. So a system call
  // that ends before then is held back until that is known.
  bool has_run = false;
  Activity held_call;
};

class ActivityTracer : public Observer<ActiveGoroutine> {
 public:
  ActivityTracer(StackTable& stacks, ActivitySink& sink, Warnings& warnings)
      : stacks_(stacks), symbols_(stacks, warnings), traits_(stacks), sink_(sink) {
    for (std::size_t kind = 0; kind < wanted_.size(); ++kind) wanted_[kind] = sink.wants(id_at<Kind>(kind));
  }

  void begin_generation(const go_trace::Generation& generation, const TraceClock& /*clock*/) {
    symbols_.load(generation);
    traits_.load(generation, symbols_);
    reasons_.load(generation);
  }

  LONGPOLE_INLINE void on_event(const Event<Goroutine>& event) {
    const auto stack = [&](std::size_t argument)
                           LONGPOLE_INLINE_LAMBDA { return symbols_.stack(event.arguments[argument]); };
    const Nanos now = event.time;
    switch (event.type) {
      case Type::GoStart: enter(*event.target, now, Kind::running); break;
      case Type::GoStop: suspend(*event.self, now, Kind::runnable, stack(1)); break;
      case Type::GoBlock: block(*event.self, now, reasons_.kind(event.arguments[0]), stack(1)); break;
      case Type::GoUnblock: wake(*event.target, now, event.self, stack(2)); break;
      case Type::GoSyscallBegin: suspend(*event.self, now, Kind::syscall, stack(1)); break;
      case Type::GoSyscallEnd: enter(*event.self, now, Kind::running); break;
      case Type::GoSyscallEndBlocked: enter(*event.self, now, Kind::runnable); break;

      case Type::GoCreate: create(event, Kind::runnable, stack(1)); break;
      case Type::GoCreateBlocked: create(event, Kind::other, stack(1)); break;
      case Type::GoCreateSyscall: create(event, Kind::syscall, StackId::none); break;
      case Type::GoDestroy: finish_with(*event.self, now); break;
      // As in Go's reader, the processor is released first, which takes a nanosecond.
      case Type::GoDestroySyscall: finish_with(*event.self, now + 1); break;
      case Type::GoSwitch:
      case Type::GoSwitchDestroy:
        enter(*event.self, now, Kind::other);
        enter(*event.target, now, Kind::running);
        break;
      case Type::GoStatus: describe(*event.target, now, StackId::none); break;
      case Type::GoStatusStack: describe(*event.target, now, stack(3)); break;
      default: break;
    }
  }

  void on_sample(const go_trace::Generation::CpuSample& sample, Nanos now, Goroutine* sampled) {
    sink_.on_sample({as_actor(GoroutineId{sample.goroutine}), now, kCpuSamplePeriod,
                     symbols_.stack(sample.stack),
                     sampled != nullptr && sampled->current.kind == Kind::running});
  }

  void on_break(GoroutineTable<Goroutine>& alive, Nanos now) {
    alive.for_each([&](Goroutine& each) {
      each.current.is_whole = false;
      finish_with(each, now);
    });
    epoch_ = now;
  }

 private:
  LONGPOLE_INLINE void report(const Activity& activity) {
    if (!wanted_[index_of(activity.kind)] || activity.actor == ActorId::none || activity.duration() <= 0)
      return;
    Activity described = activity;
    described.wait_on = traits_.of(activity.stack).signs.wait_on(activity.kind);
    sink_.on_activity(described);
  }

  void finish_with(Goroutine& goroutine, Nanos now) {
    if (!goroutine.has_run) report(goroutine.held_call);
    goroutine.current.end = now;
    report(goroutine.current);
  }

  // The new state keeps the stack that the goroutine was last seen with.
  LONGPOLE_INLINE void enter(Goroutine& goroutine, Nanos now, Kind kind) {
    Activity& current = goroutine.current;
    current.end = now;
    goroutine.has_run ? report(current) : report_before_run(goroutine, kind);
    current = {as_actor(goroutine.id), now, now, kind, current.stack, ActorId::none, goroutine.has_run};
  }

  void report_before_run(Goroutine& goroutine, Kind next) {
    goroutine.has_run = next == Kind::running || goroutine.current.kind == Kind::running;
    if (goroutine.current.kind == Kind::syscall && !goroutine.has_run) {
      goroutine.held_call = goroutine.current;
      return;
    }
    goroutine.held_call.is_whole = goroutine.current.is_whole = false;
    report(std::exchange(goroutine.held_call, {}));
    report(goroutine.current);
  }

  LONGPOLE_INLINE void suspend(Goroutine& goroutine, Nanos now, Kind kind, StackId stack) {
    if (stack != StackId::none) goroutine.current.stack = stack;
    enter(goroutine, now, kind);
  }

  // A goroutine that the collector has preempted is not in the scheduler's queue, so it is not runnable.
  LONGPOLE_INLINE void block(Goroutine& goroutine, Nanos now, Kind kind, StackId stack) {
    suspend(goroutine, now, kind == Kind::runnable ? Kind::other : kind, stack);
  }

  // A goroutine that happens to poll the network or run a timer is not counted as the waker.
  LONGPOLE_INLINE void wake(Goroutine& goroutine, Nanos now, const Goroutine* waker, StackId wakers_stack) {
    const Kind wait = goroutine.current.kind;
    enter(goroutine, now, Kind::runnable);
    if ((wait == Kind::lock || wait == Kind::channel) && waker != nullptr &&
        !traits_.of(wakers_stack).is_scheduler)
      goroutine.current.waker = as_actor(waker->id);
  }

  LONGPOLE_INLINE static void create(const Event<Goroutine>& event, Kind kind, StackId entry) {
    const ActorId creator =
        event.self != nullptr && kind == Kind::runnable ? as_actor(event.self->id) : ActorId::none;
    event.target->current = {as_actor(event.target->id), event.time, event.time, kind, entry, creator,
                             kind == Kind::syscall};
  }

  void describe(Goroutine& goroutine, Nanos now, StackId stack) {
    Activity& current = goroutine.current;
    const bool is_new = current.actor == ActorId::none;
    if (is_new) current = {as_actor(goroutine.id), epoch_, now, kind_in(goroutine.status)};
    if (current.stack == StackId::none && stack != StackId::none) {
      if (!current.is_whole && current.kind == Kind::other) current.kind = traits_.of(stack).wait;
      // The events that begin a wait leave these frames out.
      while (stacks_.name(stack).starts_with("runtime.gopark")) stack = stacks_.caller(stack);
      current.stack = stack;
    }
    if (!is_new || current.kind != Kind::syscall) return;
    report(current);
    current = {as_actor(goroutine.id), now, now, Kind::syscall, current.stack, ActorId::none, true};
  }

  static Kind kind_in(GoStatus status) {
    if (status == GoStatus::running) return Kind::running;
    if (status == GoStatus::runnable) return Kind::runnable;
    return status == GoStatus::syscall ? Kind::syscall : Kind::other;
  }

  const StackTable& stacks_;
  Symbols symbols_;
  StackTraitsTable traits_;
  BlockReasons reasons_;
  ActivitySink& sink_;
  std::bitset<kKinds.size()> wanted_;
  Nanos epoch_ = 0;  // When the trace started, or resumed after a gap.
};

// For a sink that wants no activity. It costs far less, but cannot tell whether a sample is of running time.
class SampleReader : public Observer<ScheduledGoroutine> {
 public:
  static constexpr bool kWantsOnlySparseEvents = true;

  SampleReader(StackTable& stacks, ActivitySink& sink, Warnings& warnings)
      : symbols_(stacks, warnings), sink_(sink) {}

  void begin_generation(const go_trace::Generation& generation, const TraceClock& /*clock*/) {
    if (!generation.cpu_samples.empty()) symbols_.load(generation);
  }

  static void on_event(const Event<Goroutine>& /*event*/) {}

  void on_sample(const go_trace::Generation::CpuSample& sample, Nanos now, Goroutine* /*sampled*/) {
    sink_.on_sample(
        {as_actor(GoroutineId{sample.goroutine}), now, kCpuSamplePeriod, symbols_.stack(sample.stack)});
  }

 private:
  Symbols symbols_;
  ActivitySink& sink_;
};

}  // namespace

std::unique_ptr<TracePass> trace_activity(StackTable& stacks, ActivitySink& sink, Warnings& warnings) {
  if (sink.wants_only_samples()) return std::make_unique<ObserverPass<SampleReader>>(stacks, sink, warnings);
  return std::make_unique<ObserverPass<ActivityTracer>>(stacks, sink, warnings);
}

}  // namespace longpole::go
