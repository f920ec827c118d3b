// Merges the threads of each generation into one order and shows the events to an observer.
//
// A thread's events are in order already. Across threads the earliest event goes first, unless the
// scheduler's state says that it cannot have happened yet; then the next earliest is tried.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/id.h"
#include "base/inline.h"
#include "formats/go_trace/event_cursor.h"
#include "runtimes/go/scheduler_state.h"
#include "runtimes/go/trace_pass.h"

namespace longpole::go {

// An observer derives from this, hides the calls that it cares about, and adds on_event().
template <class GoroutineState>
struct Observer {
  using Goroutine = GoroutineState;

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
class Sequencer final : public TracePass {
 public:
  template <class... Arguments>
  explicit Sequencer(Arguments&&... arguments) : observer_(std::forward<Arguments>(arguments)...) {}

  void replay(const go_trace::Generation& generation) override {
    OrderedRun ordered =
        generation.legacy_events == nullptr ? OrderedRun{} : generation.legacy_events->next();
    begin(generation, ordered);
    for (; !ordered.empty(); ordered = generation.legacy_events->next()) {
      for (const go_trace::OrderedEvent& event : ordered) follow(event);
      observer_.on_progress(state_.goroutines(), clock_.now());
    }
    while (!queue_.empty()) {
      run(kEventsPerProgress);
      observer_.on_progress(state_.goroutines(), clock_.now());
    }
    emit_samples_before(kNever);
    observer_.end_generation(state_.goroutines(), clock_.now());
  }

  void restart() override {
    observer_.on_break(state_.goroutines(), clock_.now());
    state_ = {};
  }

  void finish() override {
    restart();
    observer_.finish();
  }

  [[nodiscard]] const TraceClock& clock() const override { return clock_; }
  [[nodiscard]] std::uint64_t cpu_samples() const override { return cpu_samples_; }

 private:
  using Goroutine = typename ObserverType::Goroutine;
  using State = SchedulerState<Goroutine>;
  using Type = go_trace::Type;
  using OrderedRun = std::span<const go_trace::OrderedEvent>;

  static constexpr std::uint64_t kNever = ~std::uint64_t{0};
  static constexpr std::size_t kEventsPerProgress = 8192;

  struct Stream {
    go_trace::EventCursor cursor;
    typename State::Thread* thread = nullptr;
    std::uint64_t thread_id = 0;
  };

  void begin(const go_trace::Generation& generation, OrderedRun ordered) {
    state_.begin_generation();
    version_ = generation.version;
    streams_.clear();
    queue_.clear();
    for (const auto& thread : generation.threads) {
      streams_.push_back({go_trace::EventCursor(thread.batches), &state_.thread(thread.id), thread.id});
    }
    for (Stream& stream : streams_) {
      if (stream.cursor.next()) queue_.push_back(&stream);
    }
    std::ranges::stable_sort(queue_, {}, [](const Stream* stream) { return stream->cursor.ticks(); });

    samples_ = generation.cpu_samples;
    cpu_samples_ += samples_.size();
    next_sample_ticks_ = samples_.empty() ? kNever : samples_.front().ticks;
    if (!queue_.empty()) clock_.begin_generation(generation, queue_.front()->cursor.ticks());
    if (!ordered.empty()) clock_.begin_generation(generation, ordered.front().ticks);
    observer_.begin_generation(generation, clock_);
  }

  void run(std::size_t events) {
    for (std::size_t place = 0; events > 0 && !queue_.empty();) {
      Stream* stream = queue_[place];
      if (stream->cursor.ticks() > next_sample_ticks_) [[unlikely]]
        emit_samples_before(stream->cursor.ticks());
      if (!dispatch(*stream)) [[unlikely]] {
        if (++place == queue_.size()) throw go_trace::Damage("its events fit no possible order");
        continue;
      }
      if (stream->cursor.next()) [[likely]] {
        const std::uint64_t ticks = stream->cursor.ticks();
        for (; place + 1 < queue_.size() && queue_[place + 1]->cursor.ticks() < ticks; ++place) {
          queue_[place] = queue_[place + 1];
        }
        queue_[place] = stream;
      } else {
        queue_.erase(queue_.begin() + static_cast<std::ptrdiff_t>(place));
      }
      place = 0;
      --events;
    }
  }

  // The common types get code of their own; the rest share one copy.
  LONGPOLE_INLINE bool dispatch(Stream& stream) {
    switch (stream.cursor.type()) {
      case Type::ProcStart: return step(stream, Type::ProcStart);
      case Type::ProcStop: return step(stream, Type::ProcStop);
      case Type::GoCreate: return step(stream, Type::GoCreate);
      case Type::GoStart: return step(stream, Type::GoStart);
      case Type::GoDestroy: return step(stream, Type::GoDestroy);
      case Type::GoStop: return step(stream, Type::GoStop);
      case Type::GoBlock: return step(stream, Type::GoBlock);
      case Type::GoUnblock: return step(stream, Type::GoUnblock);
      case Type::GoSyscallBegin: return step(stream, Type::GoSyscallBegin);
      case Type::GoSyscallEnd: return step(stream, Type::GoSyscallEnd);
      case Type::HeapAlloc: return step(stream, Type::HeapAlloc);
      case Type::UserTaskBegin: return step(stream, Type::UserTaskBegin);
      case Type::UserTaskEnd: return step(stream, Type::UserTaskEnd);
      case Type::UserRegionBegin: return step(stream, Type::UserRegionBegin);
      case Type::UserRegionEnd: return step(stream, Type::UserRegionEnd);
      case Type::UserLog: return step(stream, Type::UserLog);
      default: return step_rare(stream);
    }
  }

  [[gnu::noinline]] bool step_rare(Stream& stream) {
    const Type type = stream.cursor.type();
    const go_trace::TypeSpec& spec = go_trace::spec_of(type);
    if (!spec.is_timed || spec.since > version_) {
      throw go_trace::Damage(
          fmt::format("event type {} is not in the 1.{} format", index_of(type), version_));
    }
    return step<true>(stream, type);
  }

  template <bool kIsRare = false>
  LONGPOLE_INLINE bool step(Stream& stream, Type type) {
    const auto mark = stream.cursor.mark();
    Event<Goroutine> event{.type = type,
                           .arguments = stream.cursor.read_arguments(go_trace::spec_of(type).argument_count),
                           .thread = stream.thread_id,
                           .self = stream.thread->goroutine};
    if (!(kIsRare ? state_.apply_any(event, *stream.thread) : state_.apply(event, *stream.thread)))
        [[unlikely]] {
      stream.cursor.rewind(mark);
      return false;
    }
    if constexpr (kIsRare) {
      show_any(event, stream.cursor.ticks());
    } else {
      show(event, stream.cursor.ticks());
    }
    return true;
  }

  void follow(const go_trace::OrderedEvent& ordered) {
    if (ordered.follows_loss) restart();
    if (ordered.ticks > next_sample_ticks_) emit_samples_before(ordered.ticks);
    Event<Goroutine> event{.type = ordered.type,
                           .arguments = ordered.arguments,
                           .thread = ordered.thread,
                           .self = state_.goroutines().find(ordered.goroutine)};
    if (!state_.follow(event)) throw go_trace::Damage("its events fit no possible order");
    show_any(event, ordered.ticks);
  }

  LONGPOLE_INLINE void show(Event<Goroutine>& event, std::uint64_t ticks) {
    event.time = clock_.advance_to(ticks);
    observer_.on_event(event);
    state_.retire(event);
  }

  [[gnu::noinline]] void show_any(Event<Goroutine>& event, std::uint64_t ticks) { show(event, ticks); }

  [[gnu::noinline]] void emit_samples_before(std::uint64_t ticks) {
    for (; !samples_.empty() && samples_.front().ticks < ticks; samples_ = samples_.subspan(1)) {
      const auto& sample = samples_.front();
      observer_.on_sample(sample, clock_.advance_to(sample.ticks),
                          state_.goroutines().find(sample.goroutine));
    }
    next_sample_ticks_ = samples_.empty() ? kNever : samples_.front().ticks;
  }

  ObserverType observer_;
  State state_;
  TraceClock clock_;
  go_trace::Version version_ = 0;
  std::vector<Stream> streams_;
  std::vector<Stream*> queue_;  // By the time of their next event.
  std::span<const go_trace::Generation::CpuSample> samples_;
  std::uint64_t next_sample_ticks_ = kNever;
  std::uint64_t cpu_samples_ = 0;
};

}  // namespace longpole::go
