// Ties spans to the host's stops. A span has no room for its thread, and few need one.
#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "paths/stops.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

class SpanStops {
 public:
  static constexpr Nanos kShortestStopped = kMillisecond;

  explicit SpanStops(Stops& stops) : stops_(stops) {}

  // The profiler is taken to be on near these times, which are of a generation's first and last sample.
  void note_samples(Nanos first, Nanos last) {
    if (profiled_.empty() || first - kSampleReach > profiled_.back().second)
      profiled_.emplace_back(first - kSampleReach, 0);
    profiled_.back().second = last + kSampleReach;
  }

  // `thread` raised the event that ends the spans that follow. It ran them, or ended their waits.
  void set_thread(ThreadId thread) { thread_ = thread; }

  void begin_sample(Nanos time, ThreadId thread) {
    set_thread(thread);
    last_sample_ = time;
  }

  // For a span of at least kShortestStopped.
  [[gnu::noinline]] void note_long(const Span& span, SpanPosition position) {
    if (span.kind != Kind::running && thread_ == ThreadId::none) return;
    // Samples fall on the kernel's ticks, so the ordinary gaps between them have a beat of their own.
    const bool may_be_ordinary = span.end == last_sample_ && span.end - span.start < Stops::kSurelyUnsampled;
    if (missed_samples(span) && !may_be_ordinary) stops_.note_missed_sample(span.start, span.end);
    if (!stops_.has_stopped(thread_, span.start, span.end)) return;
    if (threads_.size() == kMaxTies) threads_.pop_front();
    threads_.emplace_back(position, thread_);
  }

  // None unless a stop of its thread may touch the span.
  [[nodiscard]] ThreadId thread_of(SpanPosition position) const {
    if (threads_.empty()) return ThreadId::none;
    const auto found = std::ranges::lower_bound(threads_, position, {}, &Tie::first);
    return found != threads_.end() && found->first == position ? found->second : ThreadId::none;
  }

  // Each sample ends a span, so a running span has none inside it.
  [[nodiscard]] bool missed_samples(const Span& span) const {
    if (span.kind != Kind::running || span.end - span.start < Stops::kShortestStall) return false;
    const auto run = std::ranges::lower_bound(profiled_, span.end, {}, &Run::second);
    return run != profiled_.end() && run->first <= span.start;
  }

  [[nodiscard]] Nanos profiled_time(Nanos until) const {
    Nanos time = 0;
    for (const auto& [first, last] : profiled_) time += std::min(last, until) - std::max<Nanos>(first, 0);
    return time;
  }

 private:
  using Tie = std::pair<SpanPosition, ThreadId>;
  using Run = std::pair<Nanos, Nanos>;

  static constexpr Nanos kSampleReach = kSecond;
  static constexpr std::size_t kMaxTies = 500'000;

  Stops& stops_;
  ThreadId thread_{};
  Nanos last_sample_ = 0;
  std::deque<Tie> threads_;
  std::deque<Run> profiled_;
};

}  // namespace longpole::go
