#include "base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>

namespace longpole {
namespace {

namespace utf = boost::nowide::utf;

constexpr char32_t kInvalid = 0xffffffff;

// Calls visit(code point, its bytes); an invalid byte comes alone, as kInvalid.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    visit(character.point.value_or(kInvalid), character.bytes);
    text.remove_prefix(character.bytes.size());
  }
}

// A terminal shows an invalid byte as a replacement character.
std::size_t columns_of(char32_t point) {
  return point == kInvalid ? 1
                           : static_cast<std::size_t>(utf8proc_charwidth(static_cast<std::int32_t>(point)));
}

bool steers_terminal(char32_t point) {
  return point < 0x20 || (point >= 0x7f && point <= 0x9f) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069) || point == kInvalid;
}

// Nearly all text is, and needs no decoding.
bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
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

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view without_utf8_mark(std::string_view text) {
  return text.substr(text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

Character first_character(std::string_view text) {
  const auto* next = text.begin();
  const char32_t point = utf::utf_traits<char>::decode(next, text.end());
  if (point == utf::illegal || point == utf::incomplete) return {std::nullopt, text.substr(0, 1)};
  return {point, {text.begin(), next}};
}

std::string valid_utf8(std::string_view text) {
  if (is_printable_ascii(text)) return std::string(text);
  std::string out;
  for_each_character(
      text, [&](char32_t point, std::string_view bytes) { out += point == kInvalid ? "\uFFFD" : bytes; });
  return out;
}

std::string printable(std::string_view text) {
  if (is_printable_ascii(text)) return std::string(text);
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

std::size_t quoted_word_size(std::string_view text) {
  constexpr std::string_view kInnerQuote = R"('\'')";
  if (!text.starts_with('\'') && !text.starts_with("$'")) return 0;
  std::size_t end = text.find_first_of("'\n", text.find('\'') + 1);
  while (end != std::string_view::npos && text.substr(end).starts_with(kInnerQuote))
    end = text.find_first_of("'\n", end + kInnerQuote.size());
  return end != std::string_view::npos && text[end] == '\'' ? end + 1 : 0;
}

std::size_t text_width(std::string_view text) {
  std::size_t width = 0;
  for_each_character(text, [&](char32_t point, std::string_view) { width += columns_of(point); });
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  // Each character counts for at least one, or a name of accents alone could be of any length.
  const auto cost_of = [](char32_t point) { return std::max<std::size_t>(columns_of(point), 1); };
  std::size_t length = 0;
  for_each_character(text, [&](char32_t point, std::string_view) { length += cost_of(point); });
  if (length <= width) return std::string(text);
  // The end of a function's name says more than its package path.
  const std::size_t head_width = width / 3;
  const std::size_t tail_from = length - (width - head_width - 1);
  std::string head;
  std::string tail;
  std::size_t position = 0;
  for_each_character(text, [&](char32_t point, std::string_view bytes) {
    if (position >= tail_from) tail += bytes;
    position += cost_of(point);
    if (position <= head_width) head += bytes;
  });
  return head + "…" + tail;
}

std::string with_commas(std::uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

}  // namespace longpole
