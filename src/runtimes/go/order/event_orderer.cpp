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
constexpr std::size_t kWordsClaimedAhead = 256;

// The reader's core still has the run in its cache. Waiting for each line would double the time to fill it.
LONGPOLE_INLINE inline void claim_cache_line(const Word* word) {
#ifdef __x86_64__
  // The builtin gives this instruction only with a flag that names newer processors. Older ones ignore it.
  asm("prefetchw (%0)" : : "r"(word));
#else
  __builtin_prefetch(word, 1);
#endif
}

}  // namespace

class EventOrderer::Merger {
 public:
  explicit Merger(bool with_details) : with_details_(with_details) {}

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
    sample_room_ = EventRun::kSamples;
    run.has_details = with_details_;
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
    for (std::size_t events = EventRun::kEvents; events > 0 && !queue_.empty(); --events) {
      events = with_details_ ? take_plain_events<true>(events) : take_plain_events<false>(events);
      if (events == 0 || !take_any_event()) return;
    }
  }

  // Nearly every event is of a common type, can happen at its turn, and has another after it in its batch.
  // This takes at most `events` such, with a thread's place in registers, and returns how many more may come.
  template <bool kWithDetails>
  std::size_t take_plain_events(std::size_t events) {
    for (Stream* stream = queue_.front(); stream->cursor.ticks() <= next_sample_ticks_;) {
      const std::uint64_t until =
          queue_.size() == 1 ? next_sample_ticks_ : std::min(queue_[1]->cursor.ticks(), next_sample_ticks_);
      go_trace::EventCursor cursor = stream->cursor;
      const auto take = [&](Type type) LONGPOLE_INLINE_LAMBDA {
        go_trace::EventCursor after = cursor;
        ScheduledEvent event{type, after.read_arguments_unchecked(type), stream->thread->goroutine};
        if (!after.has_more_in_batch() || !state_.apply(event, *stream->thread)) [[unlikely]]
          return false;
        write(event, cursor.ticks(), stream->thread_id, kWithDetails);
        after.next_in_batch();
        cursor.move_to(after);
        return true;
      };
      do {
        if (events == 0 || !with_common_type(cursor.type(), take, [] { return false; })) [[unlikely]] {
          stream->cursor.move_to(cursor);
          return events;
        }
        --events;
      } while (cursor.ticks() <= until);
      stream->cursor.move_to(cursor);
      stream = requeue(stream, 0);
    }
    return events;
  }

  // False if the run has no room for the samples that come first.
  [[gnu::noinline]] bool take_any_event() {
    for (std::size_t place = 0; place < queue_.size(); ++place) {
      Stream& stream = *queue_[place];
      if (stream.cursor.ticks() > next_sample_ticks_ && !write_samples_before(stream.cursor.ticks()))
        return false;
      const Type type = stream.cursor.type();
      Word* const head = out_;
      if (!try_to_take(stream)) continue;

      const bool has_more = stream.cursor.next();
      // Idle goroutines are described only once the next generation has begun. And a thread that the OS
      // stalls in the middle of a goroutine switch still logs it in the old generation, however late.
      if (stream.thread_id == go_trace::kNoThread ||
          (!has_more && (type == Type::GoStart || type == Type::GoStop)))
        *head |= PackedLayout::kMayBeLate;
      if (has_more) {
        requeue(&stream, place);
      } else {
        queue_.erase(queue_.begin() + static_cast<std::ptrdiff_t>(place));
      }
      return true;
    }
    throw go_trace::Damage("its events fit no possible order");
  }

  // False if another thread's event must come first.
  bool try_to_take(Stream& stream) {
    const Type type = stream.cursor.type();
    const go_trace::TypeSpec& spec = go_trace::spec_of(type);
    if (!spec.is_timed || spec.since > version_) {
      throw go_trace::Damage(
          fmt::format("event type {} is not in the 1.{} format", index_of(type), version_));
    }
    go_trace::EventCursor after = stream.cursor;
    ScheduledEvent event{type, after.read_arguments(), stream.thread->goroutine};
    if (!state_.apply(event, *stream.thread)) return false;
    write(event, stream.cursor.ticks(), stream.thread_id, with_details_);
    stream.cursor.move_to(after);
    return true;
  }

  // Moves a stream whose time has advanced back from `place`, and returns the new first.
  LONGPOLE_INLINE Stream* requeue(Stream* stream, std::size_t place) {
    const std::uint64_t ticks = stream->cursor.ticks();
    Stream** const last = &queue_.back();
    Stream** at = &queue_[place];
    for (; at != last && at[1]->cursor.ticks() < ticks; ++at) at[0] = at[1];
    *at = stream;
    return queue_.front();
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
      write(event, ordered.ticks, ordered.thread, with_details_);
      legacy_run_ = legacy_run_.size() > 1 ? legacy_run_.subspan(1) : legacy_->next();
    }
  }

  static Slot slot_of(const SchedulerState::Goroutine* goroutine) {
    return goroutine == nullptr ? Slot::none : goroutine->slot;
  }

  LONGPOLE_INLINE void write(const ScheduledEvent& event, std::uint64_t ticks, std::uint64_t thread,
                             bool with_details) {
    claim_cache_line(out_ + kWordsClaimedAhead);
    out_ = EventPacker(out_, event.type, slot_of(event.self),
                       event.has_new_target ? PackedLayout::kHasNewTarget : 0, scale_.convert(ticks))
               .finish(slot_of(event.target), event.arguments, thread, with_details);
    state_.retire(event);
  }

  void write_mark(Type type, Slot self, std::uint64_t ticks) {
    out_ = EventPacker(out_, type, self, 0, scale_.convert(ticks)).finish(Slot::none, {}, 0, false);
  }

  // False if the run has no room for them all.
  [[gnu::noinline]] bool write_samples_before(std::uint64_t ticks) {
    const auto is_due = [&] { return !samples_.empty() && samples_.front().ticks < ticks; };
    for (; is_due() && sample_room_ > 0; samples_ = samples_.subspan(1), --sample_room_)
      write_mark(kNextSample, slot_of(state_.find(samples_.front().goroutine)), samples_.front().ticks);
    next_sample_ticks_ = samples_.empty() ? kNoMoreSamples : samples_.front().ticks;
    return !is_due();
  }

  bool with_details_;
  TickScale scale_;
  SchedulerState state_;
  go_trace::Version version_ = 0;
  std::vector<Stream> streams_;
  std::vector<Stream*> queue_;  // By the time of their next event.
  go_trace::OrderedEvents* legacy_ = nullptr;
  LegacyRun legacy_run_;
  std::span<const go_trace::Generation::CpuSample> samples_;
  std::uint64_t next_sample_ticks_ = kNoMoreSamples;
  Word* out_ = nullptr;
  std::size_t sample_room_ = 0;
};

EventOrderer::EventOrderer(bool with_details) : merger_(std::make_unique<Merger>(with_details)) {}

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
