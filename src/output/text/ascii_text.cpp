#include "output/text/ascii_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <utility>

#include "base/text.h"

namespace longpole {
namespace {

using LookAlike = std::pair<std::string_view, std::string_view>;

constexpr auto kLookAlikes = std::to_array<LookAlike>(
    {{"█", "#"}, {"▇", "#"}, {"▆", "#"}, {"▅", "="},  {"▄", "="},  {"▃", "-"},  {"▂", "_"},
     {"▁", "_"}, {"░", "="}, {"·", "."}, {"•", "*"},  {"─", "-"},  {"│", "|"},  {"└", "\\"},
     {"▸", ">"}, {"×", "x"}, {"µ", "u"}, {"→", "->"}, {"←", "<-"}, {"…", "..."}});

bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

std::string ascii_shell_word(std::string word) {
  if (std::ranges::all_of(word, is_ascii)) return word;
  if (!word.starts_with('$')) {
    boost::replace_all(word, "\\", "\\x5c");
    boost::replace_all(word, "'\\x5c''", "\\x27");
    word.insert(0, "$");
  }
  std::string out;
  for (const char byte : word)
    out += is_ascii(byte) ? std::string(1, byte) : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  return out;
}

std::string ascii_character(Character character) {
  const auto found = std::ranges::find(kLookAlikes, character.bytes, &LookAlike::first);
  if (found != kLookAlikes.end()) return std::string(found->second);
  const auto point = static_cast<std::uint32_t>(character.point.value_or(U'\uFFFD'));
  return point > 0xffff ? fmt::format("\\U{:08x}", point) : fmt::format("\\u{:04x}", point);
}

}  // namespace

bool locale_is_utf8() {
  static const bool is_utf8 = [] {
    for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
      const char* name = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
      if (name != nullptr && *name != '\0')
        return boost::icontains(name, "UTF-8") || boost::icontains(name, "UTF8");
    }
    return true;
  }();
  return is_utf8;
}

std::string as_ascii(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const bool starts_word = out.empty() || out.back() == ' ' || out.back() == '\n';
    if (const std::size_t size = starts_word ? quoted_word_size(text) : 0; size > 0) {
      out += ascii_shell_word(std::string(text.substr(0, size)));
      text.remove_prefix(size);
      continue;
    }
    const Character character = first_character(text);
    out += is_ascii(text.front()) ? std::string(character.bytes) : ascii_character(character);
    text.remove_prefix(character.bytes.size());
  }
  return out;
}

}  // namespace longpole
