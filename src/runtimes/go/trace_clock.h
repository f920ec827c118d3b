// Turns a trace's ticks into nanoseconds from its first event.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/inline.h"
#include "base/time.h"
#include "formats/go_trace/generation.h"

namespace longpole::go {

class TraceClock {
 public:
  void begin_generation(const go_trace::Generation& generation, std::uint64_t first_ticks) {
    const double nanos_per_tick =
        static_cast<double>(kSecond) / static_cast<double>(generation.ticks_per_second);
    const double moved = static_cast<double>(first_ticks) * nanos_per_tick -
                         static_cast<double>(base_ticks_) * nanos_per_tick_;
    const Nanos base = std::min(base_ + bounded(moved), kLatest);
    // Generations overlap, by much after a stall. Only a clock that has surely gone back is set right.
    stepped_back_ = now_ >= 0 && (base < base_ - kUsualOverlap || base < now_ - kLongestOverlap);
    base_ = now_ < 0 || stepped_back_ ? now() : base;
    read_ = base_;
    if (now_ < 0)
      origin_ = static_cast<Nanos>(std::min(static_cast<double>(first_ticks) * nanos_per_tick, 0x1p62));
    base_ticks_ = first_ticks;
    nanos_per_tick_ = nanos_per_tick;
    if (!start_ && generation.wall_clock) {
      const auto& snapshot = *generation.wall_clock;
      start_ = WallTime{static_cast<Nanos>(snapshot.time) - convert(snapshot.ticks)};
    }
  }

  // Threads' clocks disagree a little, and sequence numbers overrule them. So, as in Go's own reader,
  // each event is placed at least a nanosecond after the one before.
  LONGPOLE_INLINE Nanos advance_to(std::uint64_t ticks) {
    read_ = convert(ticks);
    now_ = std::max(now_ + 1, read_);
    return now_;
  }

  [[nodiscard]] Nanos now() const { return std::max<Nanos>(now_, 0); }
  // The latest generation starts before the one before it did, and was moved to follow it.
  [[nodiscard]] bool stepped_back() const { return stepped_back_; }
  // The latest event is dated well before an earlier one, so no time passes until the trace catches up.
  [[nodiscard]] bool is_frozen() const { return now_ - read_ > kUsualOverlap; }
  [[nodiscard]] bool is_behind() const { return now_ - read_ > kMillisecond; }
  // Where time zero is on the traced machine's clock.
  [[nodiscard]] Nanos origin() const { return origin_; }
  [[nodiscard]] std::optional<WallTime> start() const { return start_; }

 private:
  // Damaged timestamps must not overflow anything downstream.
  static constexpr double kLongestGeneration = 1e15;
  static constexpr Nanos kLatest = Nanos{1} << 56;
  static constexpr Nanos kUsualOverlap = 250 * kMillisecond;
  static constexpr Nanos kLongestOverlap = 10 * kSecond;

  static Nanos bounded(double nanos) {
    return static_cast<Nanos>(std::max(std::min(nanos, kLongestGeneration), -kLongestGeneration));
  }

  [[nodiscard]] Nanos convert(std::uint64_t ticks) const {
    return base_ +
           bounded(static_cast<double>(static_cast<std::int64_t>(ticks - base_ticks_)) * nanos_per_tick_);
  }

  Nanos now_ = -1;
  Nanos read_ = 0;
  bool stepped_back_ = false;
  Nanos origin_ = 0;
  Nanos base_ = 0;
  std::uint64_t base_ticks_ = 0;
  double nanos_per_tick_ = 1;
  std::optional<WallTime> start_;
};

}  // namespace longpole::go
