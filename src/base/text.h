// Makes text from a trace or a server safe for where it is going.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace longpole {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool starts_with_any(std::string_view text, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [text](std::string_view each) { return text.starts_with(each); });
}

// ASCII only, whatever the locale.
inline bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

inline bool is_alphanumeric(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

inline constexpr std::string_view kBlanks = " \t\r\n";
// The byte order mark, which editors on Windows put at the start of a file.
inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

// Trims blanks from both ends.
std::string_view without_blanks(std::string_view text);
std::string_view without_utf8_mark(std::string_view text);

struct Character {
  std::optional<char32_t> point;  // Empty for an invalid byte; `bytes` is then that one byte.
  std::string_view bytes;
};

// `text` must not be empty.
Character first_character(std::string_view text);

// Invalid bytes become U+FFFD.
std::string valid_utf8(std::string_view text);

// For a terminal: control characters, direction overrides and invalid bytes become visible escapes.
std::string printable(std::string_view text);

// One shell word that stands for `text`, and is printable too.
std::string shell_word(std::string_view text);

// The size in bytes of the quoted word, as shell_word() writes one, at the start of `text`.
// Zero if there is none.
std::size_t quoted_word_size(std::string_view text);

// Terminal columns, whatever the locale: two for a wide character, and none for an accent that combines.
std::size_t text_width(std::string_view text);

// Cuts the middle out of text wider than `width`.
std::string shorten(std::string_view text, std::size_t width);

// 1234567 gives "1,234,567".
std::string with_commas(std::uint64_t number);

// "1 request", "2,000 requests".
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace longpole
