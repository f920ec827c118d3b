#include "runtimes/dotnet/wire/event_secrets.h"

#include <algorithm>
#include <deque>
#include <string_view>

#include "base/byte_writer.h"
#include "base/secrets.h"
#include "base/sql_literals.h"
#include "base/text.h"
#include "base/utf16.h"
#include "runtimes/dotnet/wire/diagnostic_event.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::nettrace {
namespace {

std::optional<std::size_t> command_line_offset(const EventType& type) {
  constexpr std::uint32_t kProcessInfo = 1;
  constexpr std::uint32_t kRuntimeInformation = 187;
  // Ten 16-bit numbers, mostly versions, then 32 bits of start-up flags and a byte for the mode.
  constexpr std::size_t kAfterRuntimeVersions = 25;
  if (type.id == kProcessInfo && type.provider == "Microsoft-DotNETCore-EventPipe") return 0;
  if (type.id == kRuntimeInformation && type.provider.starts_with("Microsoft-Windows-DotNETRuntime"))
    return kAfterRuntimeVersions;
  return std::nullopt;
}

// Rewrites the string at `offset`. One with no terminator cannot be told from the fields after it, so they
// are all dropped.
ByteWriter with_safe_string(Bytes payload, std::size_t offset, const auto& make_safe) {
  offset = std::min(offset, payload.size());
  ByteCursor cursor(payload.subspan(offset));
  const std::string text = read_utf16(cursor);
  ByteWriter safe;
  safe.append(payload.first(offset));
  if (cursor.ok()) {
    write_utf16(safe, make_safe(text));
    safe.append(cursor.rest());
  }
  return safe;
}

// Every request has several of these events, so this is quicker than parsing them.
bool has_sql_field(Bytes payload) {
  static const ByteWriter field = [] {
    ByteWriter units;
    write_utf16(units, dotnet::kSqlField);
    return units;
  }();
  // Its end begins with a rare letter, and so rules most payloads out at once.
  const std::string_view whole = as_text(field.bytes());
  return contains(as_text(payload), whole.substr(2 * dotnet::kSqlField.find('x'))) &&
         contains(as_text(payload), whole);
}

ByteWriter with_safe_sql_field(Bytes payload) {
  dotnet::DiagnosticEvent event;
  event.read(payload);
  std::deque<std::string> safe;
  for (auto& [key, value] : event.fields) {
    if (key == dotnet::kSqlField) value = safe.emplace_back(sql_without_literals(value));
  }
  return event.payload();
}

}  // namespace

bool may_hold_secrets(const EventType& type) {
  const dotnet::RequestEvent kind = dotnet::request_event_of(type);
  return command_line_offset(type) || kind == dotnet::RequestEvent::diagnostic ||
         kind == dotnet::RequestEvent::sql_command || kind == dotnet::RequestEvent::exception_thrown;
}

std::optional<std::vector<std::uint8_t>> payload_without_secrets(const EventType& type, Bytes payload) {
  ByteWriter safe;
  if (type.provider == dotnet::kDiagnosticProvider) {
    if (payload.empty() || !has_sql_field(payload)) return std::nullopt;
    safe = with_safe_sql_field(payload);
  } else if (const auto offset = command_line_offset(type)) {
    safe = with_safe_string(payload, *offset, without_arguments);
  } else if (dotnet::request_event_of(type) == dotnet::RequestEvent::exception_thrown) {
    ByteCursor after_type(payload);
    take_utf16(after_type);
    safe = with_safe_string(payload, after_type.ok() ? payload.size() - after_type.rest().size() : 0,
                            [](const std::string& /*message*/) { return std::string(); });
  } else {
    safe = with_safe_string(payload, 0, sql_without_literals);
  }
  const Bytes kept = safe.bytes().first(std::min(safe.size(), payload.size()));
  if (std::ranges::equal(kept, payload)) return std::nullopt;
  return std::vector(kept.begin(), kept.end());
}

}  // namespace longpole::nettrace
