// Turns a trace's ticks into nanoseconds from its first event.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "base/inline.h"
#include "base/time.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

// Valid for one generation.
struct TickScale {
  // Damaged timestamps must not overflow anything downstream.
  static constexpr double kLongestGeneration = 1e15;

  Nanos base = 0;
  std::uint64_t base_ticks = 0;
  double nanos_per_tick = 1;
  // On Linux a tick is a whole number of nanoseconds, so up to this many need no floating point.
  std::uint64_t whole_ticks = nanos_per_tick == std::floor(nanos_per_tick)
                                  ? static_cast<std::uint64_t>(kLongestGeneration / nanos_per_tick)
                                  : 0;
  std::uint64_t whole_nanos_per_tick = static_cast<std::uint64_t>(nanos_per_tick);

  static Nanos bounded(double nanos) {
    return static_cast<Nanos>(std::clamp(nanos, -kLongestGeneration, kLongestGeneration));
  }

  [[nodiscard]] LONGPOLE_INLINE Nanos convert(std::uint64_t ticks) const {
    const std::uint64_t elapsed = ticks - base_ticks;
    if (elapsed < whole_ticks) [[likely]]
      return base + static_cast<Nanos>(elapsed * whole_nanos_per_tick);
    return base + bounded(static_cast<double>(static_cast<std::int64_t>(elapsed)) * nanos_per_tick);
  }
};

class TraceClock {
 public:
  void begin_generation(const go_trace::Generation& generation, std::uint64_t first_ticks) {
    const double nanos_per_tick =
        static_cast<double>(kSecond) / static_cast<double>(generation.ticks_per_second);
    const double moved = static_cast<double>(first_ticks) * nanos_per_tick -
                         static_cast<double>(scale_.base_ticks) * scale_.nanos_per_tick;
    const Nanos base = std::min(scale_.base + TickScale::bounded(moved), kLatest);
    // Generations overlap, and by a lot after a stall. So the clock is corrected only if
    // it has surely gone back.
    stepped_back_ = now_ >= 0 && (base < scale_.base - kUsualOverlap || base < now_ - kLongestOverlap);
    scale_ = {now_ < 0 || stepped_back_ ? now() : base, first_ticks, nanos_per_tick};
    read_ = scale_.base;
    if (now_ < 0)
      origin_ = static_cast<Nanos>(std::min(static_cast<double>(first_ticks) * nanos_per_tick, 0x1p62));
    if (!start_ && generation.wall_clock) {
      const auto& snapshot = *generation.wall_clock;
      start_ = WallTime{static_cast<Nanos>(snapshot.time) - scale_.convert(snapshot.ticks)};
    }
  }

  // Threads' clocks disagree a little, and sequence numbers overrule them. So, as in Go's own reader,
  // each event is placed at least a nanosecond after the one before.
  LONGPOLE_INLINE Nanos advance_to(Nanos converted) {
    read_ = converted;
    now_ = std::max(now_ + 1, read_);
    return now_;
  }

  // For an event that may be dated well into the next generation, as some are on a starved machine. The clock
  // must not follow it there, or it would stand still through that generation's first requests. A generation
  // lasts at least a second, so the event's time is trusted up to that point.
  Nanos advance_warily_to(Nanos converted) {
    if (converted - now_ <= kLongestPlausibleStep || now_ < 0) return advance_to(converted);
    return advance_to(std::max(now_, std::min(converted, scale_.base + kShortestGeneration)));
  }

  [[nodiscard]] const TickScale& scale() const { return scale_; }
  [[nodiscard]] Nanos now() const { return std::max<Nanos>(now_, 0); }
  // Whether the latest generation started before the previous one, and was moved to follow it.
  [[nodiscard]] bool stepped_back() const { return stepped_back_; }
  // Whether the latest event is dated well before an earlier one. No time passes until the trace catches up.
  [[nodiscard]] bool is_frozen() const { return now_ - read_ > kUsualOverlap; }
  [[nodiscard]] bool is_behind() const { return now_ - read_ > kMillisecond; }
  // Where time zero is on the traced machine's clock.
  [[nodiscard]] Nanos origin() const { return origin_; }
  [[nodiscard]] std::optional<WallTime> start() const { return start_; }

 private:
  static constexpr Nanos kLatest = Nanos{1} << 56;
  static constexpr Nanos kLongestPlausibleStep = 10 * kMillisecond;
  static constexpr Nanos kShortestGeneration = kSecond;
  // Generations normally overlap by less than this, so a clock that is further behind has stepped back.
  static constexpr Nanos kUsualOverlap = 250 * kMillisecond;
  static constexpr Nanos kLongestOverlap = 10 * kSecond;

  Nanos now_ = -1;
  Nanos read_ = 0;
  bool stepped_back_ = false;
  Nanos origin_ = 0;
  TickScale scale_;
  std::optional<WallTime> start_;
};

}  // namespace longpole::go
