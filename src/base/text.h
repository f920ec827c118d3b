// Makes text from a trace or a server safe for where it is going.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace longpole {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Invalid bytes become U+FFFD.
std::string valid_utf8(std::string_view text);

// For a terminal: control characters, direction overrides and invalid bytes become visible escapes.
std::string printable(std::string_view text);

// One shell word that stands for `text`, and is printable too.
std::string shell_word(std::string_view text);

// Code points, as an estimate of terminal columns.
std::size_t text_width(std::string_view text);

// Cuts the middle out of text wider than `width`.
std::string shorten(std::string_view text, std::size_t width);

// 1234567 gives "1,234,567".
std::string with_commas(std::uint64_t number);

// "1 request", "2,000 requests".
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace longpole
