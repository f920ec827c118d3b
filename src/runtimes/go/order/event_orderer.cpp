#include "runtimes/go/order/event_orderer.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/id.h"
#include "base/inline.h"
#include "runtimes/go/order/scheduler_state.h"
#include "runtimes/go/wire/event_cursor.h"

namespace longpole::go {
namespace {

// A few milliseconds of work, against the tens of microseconds that a thread takes to start.
constexpr std::size_t kLeastBytesForSecondCore = std::size_t{1} << 20;
constexpr std::uint64_t kNoMoreSamples = ~std::uint64_t{0};

}  // namespace

class EventOrderer::Merger {
 public:
  explicit Merger(bool with_threads) : with_threads_(with_threads) {}

  std::optional<std::uint64_t> begin(const go_trace::Generation& generation) {
    legacy_ = generation.legacy_events;
    legacy_run_ = legacy_ == nullptr ? LegacyRun{} : legacy_->next();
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
    next_sample_ticks_ = samples_.empty() ? kNoMoreSamples : samples_.front().ticks;
    if (!legacy_run_.empty()) return legacy_run_.front().ticks;
    return queue_.empty() ? std::nullopt : std::optional(queue_.front()->cursor.ticks());
  }

  void fill(EventRun& run, const TickScale& scale) {
    scale_ = scale;
    out_ = run.words->data();
    sample_room_ = run.words->size() - EventRun::kEvents * EventRun::kMaxEventWords;
    run.failure = nullptr;
    try {
      legacy_ == nullptr ? merge() : follow_legacy();
      run.is_last = queue_.empty() && legacy_run_.empty() && write_samples_before(kNoMoreSamples);
    } catch (...) {
      run.failure = std::current_exception();
      run.is_last = true;
    }
    run.size = out_ - run.words->data();
  }

  void restart() { state_ = {}; }

 private:
  using Type = go_trace::Type;
  using LegacyRun = std::span<const go_trace::OrderedEvent>;

  struct Stream {
    go_trace::EventCursor cursor;
    SchedulerState::Thread* thread = nullptr;
    std::uint64_t thread_id = 0;
  };

  void merge() {
    if (queue_.empty()) return;
    Stream* stream = queue_.front();
    for (std::size_t place = 0, events = EventRun::kEvents; events > 0;) {
      if (stream->cursor.ticks() > next_sample_ticks_) [[unlikely]] {
        if (!write_samples_before(stream->cursor.ticks())) return;
      }
      if (!dispatch(*stream)) [[unlikely]] {
        if (++place == queue_.size()) throw go_trace::Damage("its events fit no possible order");
        stream = queue_[place];
        continue;
      }
      if (stream->cursor.next()) [[likely]] {
        stream = requeue(stream, place);
      } else {
        // A thread that the OS stalls in the middle of a goroutine switch still logs it in the old
        // generation, however late.
        if (const Type last = stream->cursor.type(); last == Type::GoStart || last == Type::GoStop)
          mark_as_maybe_late(last);
        queue_.erase(queue_.begin() + static_cast<std::ptrdiff_t>(place));
        if (queue_.empty()) return;
        stream = queue_.front();
      }
      place = 0;
      --events;
    }
  }

  // Moves a stream whose time has advanced back from `place`, and returns the new first.
  LONGPOLE_INLINE Stream* requeue(Stream* stream, std::size_t place) {
    const std::uint64_t ticks = stream->cursor.ticks();
    Stream** const queue = queue_.data();
    const std::size_t size = queue_.size();
    for (; place + 1 < size && queue[place + 1]->cursor.ticks() < ticks; ++place)
      queue[place] = queue[place + 1];
    queue[place] = stream;
    return queue[0];
  }

  LONGPOLE_INLINE bool dispatch(Stream& stream) {
    return with_common_type(
        stream.cursor.type(), [&](Type type) LONGPOLE_INLINE_LAMBDA { return step(stream, type); },
        [&] { return step_rare(stream); });
  }

  [[gnu::noinline]] bool step_rare(Stream& stream) {
    const Type type = stream.cursor.type();
    const go_trace::TypeSpec& spec = go_trace::spec_of(type);
    if (!spec.is_timed || spec.since > version_) {
      throw go_trace::Damage(
          fmt::format("event type {} is not in the 1.{} format", index_of(type), version_));
    }
    if (!step(stream, type)) return false;
    // Idle goroutines are described only once the next generation has begun.
    if (stream.thread_id == go_trace::kNoThread) mark_as_maybe_late(type);
    return true;
  }

  // Marks the event that has just been written.
  void mark_as_maybe_late(Type type) {
    const std::size_t words = (with_threads_ ? 3 : 2) + go_trace::spec_of(type).argument_count;
    *(out_ - words) |= EventHead{.may_be_late = true}.packed();
  }

  LONGPOLE_INLINE bool step(Stream& stream, Type type) {
    const auto mark = stream.cursor.mark();
    ScheduledEvent event{.type = type,
                         .arguments = stream.cursor.read_arguments(go_trace::spec_of(type).argument_count),
                         .self = stream.thread->goroutine};
    if (!state_.apply(event, *stream.thread)) [[unlikely]] {
      stream.cursor.rewind(mark);
      return false;
    }
    write(event, stream.cursor.ticks(), stream.thread_id);
    return true;
  }

  // Takes half as many events, since each may also need room for a kStateLost mark.
  void follow_legacy() {
    for (std::size_t events = EventRun::kEvents / 2; events > 0 && !legacy_run_.empty(); --events) {
      const go_trace::OrderedEvent& ordered = legacy_run_.front();
      if (ordered.ticks > next_sample_ticks_ && !write_samples_before(ordered.ticks)) return;
      if (ordered.follows_loss) {
        restart();
        write_mark(kStateLost, Slot::none, 0);
      }
      ScheduledEvent event{
          .type = ordered.type, .arguments = ordered.arguments, .self = state_.find(ordered.goroutine)};
      if (!state_.follow(event)) throw go_trace::Damage("its events fit no possible order");
      write(event, ordered.ticks, ordered.thread);
      legacy_run_ = legacy_run_.size() > 1 ? legacy_run_.subspan(1) : legacy_->next();
    }
  }

  static Slot slot_of(const SchedulerState::Goroutine* goroutine) {
    return goroutine == nullptr ? Slot::none : goroutine->slot;
  }

  LONGPOLE_INLINE void write(const ScheduledEvent& event, std::uint64_t ticks, std::uint64_t thread) {
    std::uint64_t* out = out_;
    *out++ = EventHead{event.type, event.has_new_target, slot_of(event.self), slot_of(event.target),
                       false,      with_threads_}
                 .packed();
    *out++ = scale_.convert(ticks);
    if (with_threads_) *out++ = thread;
    copy_arguments(event.type, event.arguments.data(), out);
    out_ = out + go_trace::spec_of(event.type).argument_count;
    state_.retire(event);
  }

  void write_mark(Type type, Slot self, std::uint64_t ticks) {
    *out_++ = EventHead{.type = type, .self = self}.packed();
    *out_++ = scale_.convert(ticks);
  }

  // False if the run has no room for them all.
  [[gnu::noinline]] bool write_samples_before(std::uint64_t ticks) {
    const auto is_due = [&] { return !samples_.empty() && samples_.front().ticks < ticks; };
    for (; is_due() && sample_room_ >= 2; samples_ = samples_.subspan(1), sample_room_ -= 2)
      write_mark(kNextSample, slot_of(state_.find(samples_.front().goroutine)), samples_.front().ticks);
    next_sample_ticks_ = samples_.empty() ? kNoMoreSamples : samples_.front().ticks;
    return !is_due();
  }

  bool with_threads_;
  TickScale scale_;
  SchedulerState state_;
  go_trace::Version version_ = 0;
  std::vector<Stream> streams_;
  std::vector<Stream*> queue_;  // By the time of their next event.
  go_trace::OrderedEvents* legacy_ = nullptr;
  LegacyRun legacy_run_;
  std::span<const go_trace::Generation::CpuSample> samples_;
  std::uint64_t next_sample_ticks_ = kNoMoreSamples;
  std::uint64_t* out_ = nullptr;
  std::size_t sample_room_ = 0;  // In words.
};

EventOrderer::EventOrderer(bool with_threads) : merger_(std::make_unique<Merger>(with_threads)) {}

EventOrderer::~EventOrderer() = default;

std::optional<std::uint64_t> EventOrderer::begin(const go_trace::Generation& generation) {
  std::size_t bytes = 0;
  for (const auto& thread : generation.threads) {
    for (const go_trace::Batch& batch : thread.batches) bytes += batch.payload.size();
  }
  is_large_ = bytes >= kLeastBytesForSecondCore;
  return merger_->begin(generation);
}

void EventOrderer::for_each_run(const TickScale& scale, const std::function<void(const EventRun&)>& consume) {
  const auto fill = [this, scale](EventRun& run) { merger_->fill(run, scale); };
  is_large_ ? relay_.in_parallel(fill, consume) : relay_.in_turn(fill, consume);
}

void EventOrderer::restart() {
  merger_->restart();
}

}  // namespace longpole::go
