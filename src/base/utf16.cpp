#include "base/utf16.h"

#include <algorithm>
#include <bit>
#include <boost/nowide/utf/convert.hpp>
#include <cstring>

namespace longpole {
namespace {

// The compiler turns these into whatever vector instructions the machine has.
using Units = std::uint16_t __attribute__((vector_size(32)));
using Letters = char __attribute__((vector_size(16)));
using Words = std::uint64_t __attribute__((vector_size(16)));

Words words_at(const std::uint8_t* bytes) {
  Words words{};
  std::memcpy(&words, bytes, sizeof words);
  return words;
}

}  // namespace

Bytes take_utf16(ByteCursor& cursor) {
  const Bytes rest = cursor.rest();
  std::size_t size = 0;
  // Four units at a time. Only a zero unit, or one after it, can have its top bit set by the subtraction.
  for (std::uint64_t units = 0; size + sizeof units <= rest.size(); size += sizeof units) {
    std::memcpy(&units, &rest[size], sizeof units);
    const std::uint64_t zeros = (units - 0x0001'0001'0001'0001) & ~units & 0x8000'8000'8000'8000;
    if (zeros == 0) continue;
    size += std::countr_zero(zeros) / 16 * std::size_t{2};
    return cursor.take(size + 2).first(size);
  }
  while (size + 1 < rest.size() && (rest[size] | rest[size + 1]) != 0) size += 2;
  cursor.take(size + 2);
  return cursor.ok() ? rest.first(size) : Bytes{};
}

bool utf16_to_ascii(Bytes units, std::string& ascii) {
  const std::size_t size = units.size() / 2;
  ascii.resize(size);
  char* const letters = ascii.data();
  unsigned all_bits = 0;
  if (size < sizeof(Letters)) {
    for (std::size_t at = 0; at < size; ++at) {
      letters[at] = static_cast<char>(units[2 * at]);
      all_bits |= units[2 * at] | unsigned{units[2 * at + 1]} << 8;
    }
    return all_bits < 0x80;
  }
  Words all{};
  for (std::size_t next = 0; next < size; next += sizeof(Letters)) {
    const std::size_t at = std::min(next, size - sizeof(Letters));  // The last step overlaps the one before.
    const std::uint8_t* const from = &units[2 * at];
    Units wide{};
    std::memcpy(&wide, from, sizeof wide);
    const auto narrow = __builtin_convertvector(wide, Letters);
    std::memcpy(letters + at, &narrow, sizeof narrow);
    all |= words_at(from) | words_at(from + sizeof(Words));
  }
  return ((all[0] | all[1]) & 0xff80'ff80'ff80'ff80) == 0;
}

std::string utf16_to_utf8(Bytes units) {
  std::string ascii;
  if (utf16_to_ascii(units, ascii)) return ascii;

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
