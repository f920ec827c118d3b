// Shows a trace's events to an observer, in order, with their times and their goroutines.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <utility>

#include "base/inline.h"
#include "runtimes/go/order/goroutine_table.h"
#include "runtimes/go/order/trace_pass.h"
#include "runtimes/go/wire/event_cursor.h"

namespace longpole::go {

template <class Goroutine>
struct Event {
  go_trace::Type type{};
  PackedEvent arguments;  // Its details may be read only if the observer wants_details().
  Nanos time = 0;
  Goroutine* self = nullptr;    // The goroutine that its thread held before the event, if any.
  Goroutine* target = nullptr;  // The goroutine that it creates, starts, wakes or describes.

  [[nodiscard]] LONGPOLE_INLINE ThreadId thread() const { return arguments.thread(); }
};

// An observer derives from this, redefines the members that it cares about, and adds on_event(). It may also
// add on_pause(), which is then called between two captures in place of on_break().
template <class GoroutineState>
struct Observer {
  using Goroutine = GoroutineState;

  // If true, the observer's events and samples may come without their goroutines.
  static constexpr bool kWantsOnlySparseEvents = false;

  [[nodiscard]] static bool wants_details() { return false; }
  void begin_generation(const go_trace::Generation& /*generation*/, const TraceClock& /*clock*/) {}
  void on_sample(const go_trace::Generation::CpuSample& /*sample*/, Nanos /*time*/, Goroutine* /*sampled*/) {}
  // Comes every few thousand events.
  void on_progress(GoroutineTable<Goroutine>& /*alive*/, Nanos /*now*/) {}
  void end_generation(GoroutineTable<Goroutine>& /*alive*/, Nanos /*now*/) {}
  // The trace ends or breaks off here; these goroutines will not be seen again.
  void on_break(GoroutineTable<Goroutine>& /*alive*/, Nanos /*now*/) {}
  void finish() {}
};

template <class ObserverType>
class ObserverPass final : public TracePass {
 public:
  template <class... Arguments>
  explicit ObserverPass(Arguments&&... arguments) : observer_(std::forward<Arguments>(arguments)...) {}

  [[nodiscard]] bool wants_details() const override { return observer_.wants_details(); }
  [[nodiscard]] bool wants_only_sparse_events() const override {
    return ObserverType::kWantsOnlySparseEvents;
  }
  [[nodiscard]] const TraceClock& clock() const override { return clock_; }

  void begin_generation(const go_trace::Generation& generation,
                        std::optional<std::uint64_t> first_ticks) override {
    if (first_ticks) clock_.begin_generation(generation, *first_ticks);
    samples_ = generation.cpu_samples;
    observer_.begin_generation(generation, clock_);
  }

  void show(const EventRun& run, std::vector<SparseEvent>* sparse) override {
    sparse_ = sparse;
    has_details_ = run.has_details;
    for (Words at = run.words->data(), end = at + run.size; at != end;) {
      at = with_common_type(
          PackedEvent::type_at(at), [&](Type type) LONGPOLE_INLINE_LAMBDA { return show_event(type, at); },
          [&] { return show_rare(at); });
    }
    end_run(run);
  }

  void show_sparse(const EventRun& run, std::span<const SparseEvent> sparse,
                   const TraceClock& clock) override {
    for (const auto& [words, time] : sparse) {
      const Type type = PackedEvent::type_at(words);
      if (type == kNextSample) {
        show_sample(time, nullptr);
      } else if (type == kStateLost) {
        observer_.on_break(alive_, time);
      } else {
        observer_.on_event({.type = type, .arguments = PackedEvent(words), .time = time});
      }
    }
    clock_ = clock;
    end_run(run);
  }

  void end_generation() override { observer_.end_generation(alive_, clock_.now()); }

  void break_off() override {
    observer_.on_break(alive_, clock_.now());
    alive_ = {};
  }

  void pause() override {
    if constexpr (requires { observer_.on_pause(alive_, Nanos{}); }) {
      observer_.on_pause(alive_, clock_.now());
      alive_ = {};
    } else {
      break_off();
    }
  }

  void finish() override { observer_.finish(); }

 private:
  using Goroutine = typename ObserverType::Goroutine;
  using Type = go_trace::Type;
  using Words = const Word*;

  void end_run(const EventRun& run) {
    if (run.size > 0 && !run.failure) observer_.on_progress(alive_, clock_.now());
  }

  void show_sample(Nanos time, Goroutine* sampled) {
    observer_.on_sample(samples_.front(), time, sampled);
    samples_ = samples_.subspan(1);
  }

  // Both return where the next event starts.
  LONGPOLE_INLINE Words show_event(Type type, Words at) {
    const PackedEvent packed(at, type);
    const bool is_doubtful = (type == Type::GoStart || type == Type::GoStop || describes_goroutine(type)) &&
                             packed.has(PackedLayout::kMayBeLate);
    Event<Goroutine> event{
        .type = type,
        .arguments = packed,
        .time = is_doubtful ? clock_.advance_warily_to(packed.time()) : clock_.advance_to(packed.time())};
    if (is_sparse(type) && sparse_ != nullptr) sparse_->push_back({at, event.time});

    if (creates_goroutine(type) || (describes_goroutine(type) && packed.has(PackedLayout::kHasNewTarget)))
      alive_.add(packed.target(), GoroutineId{packed[0]});
    event.self = alive_.at(packed.self());
    if (layout_of(type).has_target) event.target = alive_.at(packed.target());
    if (describes_goroutine(type)) event.target->status = static_cast<go_trace::GoStatus>(packed[2]);
    observer_.on_event(event);
    if (ends_goroutine(type)) alive_.remove(*event.self);
    return packed.end(has_details_);
  }

  [[gnu::noinline]] Words show_rare(Words at) {
    const PackedEvent packed(at);
    if (packed.type() == kNextSample) {
      show_sample(clock_.advance_to(packed.time()), alive_.at(packed.self()));
    } else if (packed.type() == kStateLost) {
      break_off();
    } else {
      return show_event(packed.type(), at);
    }
    if (sparse_ != nullptr) sparse_->push_back({at, clock_.now()});
    return packed.end(has_details_);
  }

  ObserverType observer_;

  GoroutineTable<Goroutine> alive_;
  TraceClock clock_;
  std::span<const go_trace::Generation::CpuSample> samples_;
  std::vector<SparseEvent>* sparse_ = nullptr;
  bool has_details_ = false;
};

}  // namespace longpole::go
