#include "runtimes/dotnet/wire/trace_header.h"

#include <algorithm>
#include <charconv>
#include <ctime>

namespace longpole::nettrace {
namespace {

constexpr std::int64_t kMaxEpochSeconds = 4'000'000'000;

// Eight 16-bit calendar fields, for a time in UTC.
WallTime read_calendar_time(ByteCursor& cursor) {
  const auto [year, month, weekday, day, hour, minute, second, millisecond] =
      cursor.fixed<std::array<std::uint16_t, 8>>();
  std::tm fields{.tm_sec = second,
                 .tm_min = minute,
                 .tm_hour = hour,
                 .tm_mday = day,
                 .tm_mon = month - 1,
                 .tm_year = year - 1900};
  return WallTime{std::clamp<std::int64_t>(timegm(&fields), 0, kMaxEpochSeconds) * kSecond +
                  millisecond * kMillisecond};
}

void read_header_properties(ByteCursor& cursor, TraceHeader& header) {
  for (auto count = cursor.fixed<std::uint32_t>(); count > 0 && cursor.ok(); --count) {
    const std::string_view key = as_text(cursor.take(cursor.varint()));
    const std::string_view value = as_text(cursor.take(cursor.varint()));
    if (key == "ProcessId") std::from_chars(value.begin(), value.end(), header.process_id);
    if (key == "HardwareThreadCount") std::from_chars(value.begin(), value.end(), header.processors);
    if (key == "ExpectedCPUSamplingRate") std::from_chars(value.begin(), value.end(), header.sample_period);
  }
}

}  // namespace

std::optional<TraceHeader> parse_trace_header(Bytes payload, std::uint32_t version) {
  ByteCursor cursor(payload);
  TraceHeader header;
  header.start = read_calendar_time(cursor);
  header.start_ticks = cursor.fixed<Ticks>();
  header.ticks_per_second = cursor.fixed<std::int64_t>();
  header.pointer_size = cursor.fixed<std::uint32_t>();
  if (version >= 6) {
    read_header_properties(cursor, header);
  } else {
    header.process_id = cursor.fixed<std::uint32_t>();
    header.processors = cursor.fixed<std::uint32_t>();
    header.sample_period = cursor.fixed<std::uint32_t>();
  }
  header.sample_period = std::clamp(header.sample_period, kMillisecond, kSecond);
  const bool is_sane = header.ticks_per_second > 0 && (header.pointer_size == 4 || header.pointer_size == 8);
  return cursor.ok() && is_sane ? std::optional(header) : std::nullopt;
}

void write_trace_header(ByteWriter& out, const TraceHeader& header) {
  const auto start = static_cast<Nanos>(header.start);
  const std::time_t seconds = start / kSecond;
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  for (const int field :
       {fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_wday, fields.tm_mday, fields.tm_hour,
        fields.tm_min, fields.tm_sec, static_cast<int>(start % kSecond / kMillisecond)}) {
    out.fixed<std::uint16_t>(static_cast<std::uint16_t>(field));
  }
  out.fixed<Ticks>(header.start_ticks).fixed<std::int64_t>(header.ticks_per_second);
  out.fixed<std::uint32_t>(header.pointer_size).fixed<std::uint32_t>(header.process_id);
  out.fixed<std::uint32_t>(header.processors);
  out.fixed<std::uint32_t>(static_cast<std::uint32_t>(header.sample_period));
}

}  // namespace longpole::nettrace
