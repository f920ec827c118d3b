#include "base/sql_literals.h"

#include <algorithm>

#include "base/text.h"

namespace longpole {
namespace {

bool is_sql_word_letter(char letter) {
  return is_alphanumeric(letter) || letter == '_' || (letter & 0x80) != 0;
}

std::size_t word_size(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_sql_word_letter) - text.begin());
}

// The size up to and including `closing`, or of all the text if that never comes.
std::size_t size_through(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t at = text.find(closing, from);
  return at == std::string_view::npos ? text.size() : at + closing.size();
}

// Databases disagree on whether a backslash escapes a quote. Where that matters, nobody can tell where the
// string ends, so it takes the rest.
std::size_t string_size(std::string_view text) {
  std::size_t size = size_through(text, "'", 1);
  while (size < text.size() && text[size] == '\'') size = size_through(text, "'", size + 1);
  return contains(text.substr(0, size), "\\'") ? text.size() : size;
}

// Zero unless the text starts with a literal.
std::size_t literal_size(std::string_view text) {
  if (text.starts_with('\'')) return string_size(text);
  if (is_digit(text.front())) {
    const std::size_t whole = word_size(text);
    return text.substr(whole).starts_with('.') ? whole + 1 + word_size(text.substr(whole + 1)) : whole;
  }
  // PostgreSQL quotes with $$ or $tag$ too.
  const std::size_t tag = 1 + word_size(text.substr(1));
  const bool is_dollar_quoted = text.starts_with('$') && text.substr(tag).starts_with('$');
  return is_dollar_quoted ? size_through(text, text.substr(0, tag + 1), tag + 1) : 0;
}

// Zero unless the text starts with a blank or a comment.
std::size_t blank_size(std::string_view text) {
  if (text.starts_with("--")) return size_through(text, "\n", 2);
  if (text.starts_with("/*")) return size_through(text, "*/", 2);
  return contains(kBlanks, text.substr(0, 1)) ? 1 : 0;
}

// A quoted name, a word with the sign before it, or else one character.
std::size_t token_size(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('`')) return size_through(text, text.substr(0, 1), 1);
  const bool opens_word = is_sql_word_letter(text.front()) || text.starts_with('$') || text.starts_with('@');
  return opens_word ? 1 + word_size(text.substr(1)) : 1;
}

}  // namespace

std::string sql_without_literals(std::string_view sql) {
  std::string safe;
  while (!sql.empty()) {
    std::size_t size = blank_size(sql);
    if (size > 0) {
      if (!safe.empty() && safe.back() != ' ') safe += ' ';
    } else if (size = literal_size(sql); size > 0) {
      safe += '?';
    } else {
      size = token_size(sql);
      safe += sql.substr(0, size);
    }
    sql.remove_prefix(size);
  }
  return std::string(without_blanks(safe));
}

}  // namespace longpole
