#include "base/text.h"

#include <fmt/format.h>

#include <boost/nowide/utf/utf.hpp>

namespace longpole {
namespace {

namespace utf = boost::nowide::utf;

constexpr char32_t kInvalid = 0xffffffff;

// Calls visit(code point, its bytes); an invalid byte comes alone, as kInvalid.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const auto* next = text.begin();
    const char32_t point = utf::utf_traits<char>::decode(next, text.end());
    const bool valid = point != utf::illegal && point != utf::incomplete;
    const std::size_t size = valid ? static_cast<std::size_t>(next - text.begin()) : 1;
    visit(valid ? point : kInvalid, text.substr(0, size));
    text.remove_prefix(size);
  }
}

bool steers_terminal(char32_t point) {
  return point < 0x20 || (point >= 0x7f && point <= 0x9f) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069) || point == kInvalid;
}

void append_escaped(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte == '\n') {
      out += "\\n";
    } else {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string out;
  for_each_character(
      text, [&](char32_t point, std::string_view bytes) { out += point == kInvalid ? "\uFFFD" : bytes; });
  return out;
}

std::string printable(std::string_view text) {
  std::string out;
  for_each_character(text, [&](char32_t point, std::string_view bytes) {
    if (steers_terminal(point)) {
      append_escaped(out, bytes);
    } else {
      out += bytes;
    }
  });
  return out;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);

  // Only $'…' can spell a control character.
  const bool with_escapes = printable(text) != text;
  std::string out = with_escapes ? "$'" : "'";
  for_each_character(text, [&](char32_t point, std::string_view bytes) {
    if (with_escapes && (steers_terminal(point) || point == '\'' || point == '\\')) {
      append_escaped(out, bytes);
    } else {
      out += point == '\'' ? "'\\''" : bytes;
    }
  });
  return out + "'";
}

std::size_t text_width(std::string_view text) {
  std::size_t width = 0;
  for_each_character(text, [&](char32_t, std::string_view) { ++width; });
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  const std::size_t length = text_width(text);
  if (length <= width) return std::string(text);
  // The end of a function's name says more than its package path.
  const std::size_t head = width / 3;
  const std::size_t tail_from = length - (width - head - 1);
  std::string out;
  std::size_t position = 0;
  for_each_character(text, [&](char32_t, std::string_view bytes) {
    if (position < head || position >= tail_from) out += bytes;
    if (position == head) out += "…";
    ++position;
  });
  return out;
}

std::string with_commas(std::uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

}  // namespace longpole
