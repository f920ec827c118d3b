// Durations and instants, as integer nanoseconds.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace longpole {

// A duration, or an offset from the start of a trace.
using Nanos = std::int64_t;

inline constexpr Nanos kMicrosecond = 1000;
inline constexpr Nanos kMillisecond = 1000 * kMicrosecond;
inline constexpr Nanos kSecond = 1000 * kMillisecond;
inline constexpr Nanos kForever = std::numeric_limits<Nanos>::max();

constexpr double in_seconds(Nanos time) {
  return static_cast<double>(time) / kSecond;
}

// Nanoseconds since the Unix epoch.
enum class WallTime : std::int64_t {};

// A time as the user gave it: an offset from the start, or a wall time.
struct Moment {
  Nanos value = 0;
  bool is_wall_time = false;

  // Empty for a wall time in a trace that has no wall clock.
  [[nodiscard]] std::optional<Nanos> offset(std::optional<WallTime> start) const;
};

Nanos monotonic_now();
WallTime wall_now();

// "250ms", "1.5s", "1m30s". A bare number is refused.
std::optional<Nanos> parse_duration(std::string_view text);
std::optional<WallTime> parse_rfc3339(std::string_view text);
std::optional<Moment> parse_moment(std::string_view text);
// Places --since or --until in a recording. Throws Error if it is a time of day, and `start` is unknown.
Nanos offset_or(const std::optional<Moment>& moment, std::optional<WallTime> start, Nanos if_absent);

// About three significant digits: "840 µs", "12.3 ms", "2.05 s".
std::string format_duration(Nanos duration);
std::string format_rfc3339(WallTime time);

}  // namespace longpole
