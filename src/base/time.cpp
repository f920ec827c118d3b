#include "base/time.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>
#include <utility>

#include "base/error.h"

namespace longpole {
namespace {

// Longer names come before their prefixes.
constexpr std::array<std::pair<std::string_view, Nanos>, 7> kUnits{{{"ns", 1},
                                                                    {"us", kMicrosecond},
                                                                    {"µs", kMicrosecond},
                                                                    {"ms", kMillisecond},
                                                                    {"s", kSecond},
                                                                    {"m", 60 * kSecond},
                                                                    {"h", 3600 * kSecond}}};

// Keeps every time, and the sum of any two, inside 64 bits.
constexpr double kMaxNanos = 4e18;

std::optional<double> take_decimal(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  text.remove_prefix(digits.size());
  return value;
}

template <class Clock>
Nanos now_on() {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(Clock::now().time_since_epoch()).count();
}

}  // namespace

std::optional<Nanos> Moment::offset(std::optional<WallTime> start) const {
  if (!is_wall_time) return value;
  if (!start) return std::nullopt;
  return value - static_cast<Nanos>(*start);
}

Nanos monotonic_now() {
  return now_on<std::chrono::steady_clock>();
}

WallTime wall_now() {
  return WallTime{now_on<std::chrono::system_clock>()};
}

std::optional<Nanos> parse_duration(std::string_view text) {
  if (text == "0") return 0;
  double total = 0;
  do {
    const auto number = take_decimal(text);
    const auto* unit =
        std::ranges::find_if(kUnits, [&](const auto& known) { return text.starts_with(known.first); });
    if (!number || unit == kUnits.end()) return std::nullopt;
    text.remove_prefix(unit->first.size());
    total += *number * static_cast<double>(unit->second);
  } while (!text.empty());
  if (total > kMaxNanos) return std::nullopt;
  return std::llround(total);
}

std::optional<WallTime> parse_rfc3339(std::string_view text) {
  const std::string whole(text);
  std::tm fields{};
  const char* after_seconds = strptime(whole.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (after_seconds == nullptr) return std::nullopt;

  std::string_view zone = after_seconds;
  const auto fraction = zone.starts_with('.') ? take_decimal(zone) : 0.0;
  std::tm zone_fields{};
  const char* end = strptime(zone.data(), "%z", &zone_fields);
  if (!fraction || end == nullptr || *end != '\0') return std::nullopt;

  const int day = fields.tm_mday;
  const Nanos seconds = timegm(&fields) - zone_fields.tm_gmtoff;
  if (fields.tm_mday != day) return std::nullopt;  // The month has no such day.
  if (seconds < 0 || static_cast<double>(seconds) * kSecond > kMaxNanos) return std::nullopt;
  return WallTime{seconds * kSecond + std::llround(*fraction * kSecond)};
}

Nanos offset_or(const std::optional<Moment>& moment, std::optional<WallTime> start, Nanos if_absent) {
  if (!moment) return if_absent;
  if (const auto offset = moment->offset(start)) return *offset;
  throw Error("this recording has no wall clock",
              "Give --since and --until as offsets from its start: 2.5s.");
}

std::optional<Moment> parse_moment(std::string_view text) {
  if (const auto offset = parse_duration(text)) return Moment{*offset, false};
  if (const auto wall = parse_rfc3339(text)) return Moment{static_cast<Nanos>(*wall), true};
  return std::nullopt;
}

std::string format_duration(Nanos duration) {
  const auto scaled = [duration](Nanos unit, std::string_view name) {
    const double value = static_cast<double>(duration) / static_cast<double>(unit);
    const double size = std::abs(value);
    const int decimals = (size < 99.95 ? 1 : 0) + (size < 9.995 ? 1 : 0);
    return fmt::format("{:.{}f} {}", value, decimals, name);
  };
  const Nanos size = std::abs(duration);
  if (size < kMicrosecond) return fmt::format("{} ns", duration);
  if (size < kMillisecond - 500) return scaled(kMicrosecond, "µs");
  if (size < kSecond - 500 * kMicrosecond) return scaled(kMillisecond, "ms");
  return scaled(kSecond, "s");
}

std::string format_rfc3339(WallTime time) {
  const auto nanos = static_cast<Nanos>(time);
  const std::time_t seconds = nanos / kSecond;
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", fields.tm_year + 1900, fields.tm_mon + 1,
                     fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec,
                     std::abs(nanos % kSecond) / kMicrosecond);
}

}  // namespace longpole
