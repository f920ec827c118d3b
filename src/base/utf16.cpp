#include "base/utf16.h"

#include <boost/nowide/utf/convert.hpp>
#include <cstring>

namespace longpole {

Bytes take_utf16(ByteCursor& cursor) {
  const Bytes rest = cursor.rest();
  std::size_t size = 0;
  while (size + 1 < rest.size() && (rest[size] | rest[size + 1]) != 0) size += 2;
  cursor.take(size + 2);
  return cursor.ok() ? rest.first(size) : Bytes{};
}

std::string utf16_to_utf8(Bytes units) {
  std::string ascii(units.size() / 2, '\0');
  unsigned high_bits = 0;
  for (std::size_t at = 0; at < ascii.size(); ++at) {
    ascii[at] = static_cast<char>(units[2 * at]);
    high_bits |= (units[2 * at] & 0x80U) | units[2 * at + 1];
  }
  if (high_bits == 0) return ascii;

  std::u16string aligned(ascii.size(), u'\0');
  std::memcpy(aligned.data(), units.data(), aligned.size() * 2);
  return boost::nowide::utf::convert_string<char>(aligned.data(), aligned.data() + aligned.size());
}

void write_utf16(ByteWriter& out, std::string_view text) {
  for (const char16_t unit :
       boost::nowide::utf::convert_string<char16_t>(text.data(), text.data() + text.size())) {
    out.fixed<char16_t>(unit);
  }
  out.fixed<char16_t>(0);
}

}  // namespace longpole
