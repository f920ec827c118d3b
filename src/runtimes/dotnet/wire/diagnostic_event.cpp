#include "runtimes/dotnet/wire/diagnostic_event.h"

#include <algorithm>

#include "base/utf16.h"

namespace longpole::dotnet {

DiagnosticEvent DiagnosticEvent::parse(Bytes payload) {
  ByteCursor cursor(payload);
  DiagnosticEvent event{read_utf16(cursor), read_utf16(cursor)};
  for (auto count = cursor.fixed<std::uint16_t>(); count > 0 && cursor.ok(); --count) {
    std::string key = read_utf16(cursor);
    std::string value = read_utf16(cursor);
    if (cursor.ok()) event.fields.emplace_back(std::move(key), std::move(value));
  }
  return event;
}

ByteWriter DiagnosticEvent::payload() const {
  ByteWriter out;
  write_utf16(out, source);
  write_utf16(out, name);
  out.fixed<std::uint16_t>(static_cast<std::uint16_t>(fields.size()));
  for (const auto& [key, value] : fields) {
    write_utf16(out, key);
    write_utf16(out, value);
  }
  return out;
}

const std::string* DiagnosticEvent::find(std::string_view key) const {
  const auto field = std::ranges::find_if(fields, [key](const auto& each) { return each.first == key; });
  return field == fields.end() ? nullptr : &field->second;
}

std::string_view DiagnosticEvent::operator[](std::string_view key) const {
  const std::string* value = find(key);
  return value == nullptr ? std::string_view() : *value;
}

}  // namespace longpole::dotnet
