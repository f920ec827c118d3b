#include "runtimes/dotnet/wire/diagnostic_event.h"

#include "base/utf16.h"

namespace longpole::dotnet {

void DiagnosticEvent::read(Bytes payload) {
  if (read_ascii(payload)) return;
  ByteCursor cursor(payload);
  const auto next_text = [&]() -> std::string_view { return texts_.emplace_back(read_utf16(cursor)); };
  texts_.clear();
  fields.clear();
  source = next_text();
  name = next_text();
  for (auto count = cursor.fixed<std::uint16_t>(); count > 0 && cursor.ok(); --count) {
    const Field field{next_text(), next_text()};
    if (cursor.ok()) fields.push_back(field);
  }
}

// Nearly every payload is all ASCII, its count of fields included, and can be converted as a whole.
bool DiagnosticEvent::read_ascii(Bytes payload) {
  if (!utf16_to_ascii(payload, ascii_)) return false;
  std::string_view rest = ascii_;
  const auto take_text = [&rest](std::string_view& text) {
    text = rest.substr(0, rest.find('\0'));
    if (text.size() == rest.size()) return false;
    rest.remove_prefix(text.size() + 1);
    return true;
  };
  if (!take_text(source) || !take_text(name) || rest.empty()) return false;
  fields.resize(static_cast<std::uint8_t>(rest.front()));
  rest.remove_prefix(1);
  return std::ranges::all_of(fields,
                             [&](Field& field) { return take_text(field.key) && take_text(field.value); });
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

}  // namespace longpole::dotnet
