#include "output/text/line_wrap.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "base/text.h"

namespace longpole {
namespace {

constexpr std::size_t kCellGap = 2;
// Text in a narrower column than this is harder to read than on a line of its own.
constexpr std::size_t kLeastCellRoom = 20;
constexpr std::size_t kMovedCellIndent = 6;
constexpr std::size_t kCommandIndent = 2;
// An indent this deep aligns a stack under a table's last column. It shrinks if the stack does not fit.
constexpr std::size_t kDeepIndent = 16;
constexpr std::size_t kLongestUnit = 4;
constexpr std::size_t kWidestFigure = 16;

// The programs that longpole's advice tells people to run.
constexpr std::array kAdvisedPrograms{"longpole ", "curl ",    "go tool ", "dotnet-trace ", "sqlite3 ",
                                      "iconv ",    "kubectl ", "pkill ",   "sudo ",         "zstd "};

// A piece of text that moves to the next line as a unit.
struct Phrase {
  enum class Kind : std::uint8_t { words, for_copying, command };

  std::size_t gap = 0;  // The spaces before it.
  std::string text;
  std::size_t width = 0;
  Kind kind = Kind::words;
};

std::size_t color_code_size(std::string_view text) {
  return text.starts_with("\x1b[") ? text.find('m') + 1 : 0;
}

std::size_t width_without_color(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const std::string_view plain = text.substr(0, text.find('\x1b', 1));
    width += text_width(plain.substr(color_code_size(plain)));
    text.remove_prefix(plain.size());
  }
  return width;
}

std::size_t word_size(std::string_view text) {
  const std::size_t in_backticks = text.starts_with('`') ? text.find('`', 1) + 1 : 0;
  return std::min(text.find(' ', std::max(quoted_word_size(text), in_backticks)), text.size());
}

// Returns zero unless `text` starts with a command. A comma or full stop marks a sentence about a program.
std::size_t command_size(std::string_view text) {
  if (std::ranges::none_of(kAdvisedPrograms, [text](const char* name) { return text.starts_with(name); }))
    return 0;
  std::size_t size = word_size(text);
  while (size < text.size() && !text.substr(size).starts_with("  ") && text[size - 1] != ',')
    size += 1 + word_size(text.substr(size + 1));
  return text[size - 1] == ',' || text[size - 1] == '.' ? 0 : size;
}

// A flag and its value count as one.
std::size_t argument_size(std::string_view text) {
  const std::size_t size = word_size(text);
  const bool has_value = text.starts_with('-') && size + 1 < text.size() && text[size + 1] != '-';
  return has_value ? size + 1 + word_size(text.substr(size + 1)) : size;
}

bool is_for_copying(std::string_view word) {
  const bool is_path = contains(word, "/") && word.find_first_of("(<") == std::string_view::npos;
  return is_path || quoted_word_size(word) > 0 || word.starts_with('`');
}

bool is_unit_of(const Phrase& number, const Phrase& next) {
  const std::string_view digits = std::string_view(number.text).substr(color_code_size(number.text));
  return next.gap == 1 && next.width <= kLongestUnit &&
         digits.find_first_not_of("0123456789.,(+-") == std::string_view::npos;
}

std::vector<Phrase> phrases_of(std::string_view line) {
  std::vector<Phrase> phrases;
  while (!line.empty()) {
    Phrase phrase;
    for (; line.starts_with(' ') || color_code_size(line) > 0;
         line.remove_prefix(std::max<std::size_t>(color_code_size(line), 1))) {
      phrase.gap += line.starts_with(' ') ? 1 : 0;
      phrase.text += line.substr(0, color_code_size(line));
    }
    const bool may_be_command = phrases.empty() || phrase.gap >= kCellGap ||
                                phrases.back().text.ends_with(':') || phrases.back().text == "or";
    const std::size_t command = may_be_command ? command_size(line) : 0;
    const std::string_view words = line.substr(0, command > 0 ? command : word_size(line));
    line.remove_prefix(words.size());
    phrase.text += words;
    phrase.width = width_without_color(words);
    if (is_for_copying(words)) phrase.kind = Phrase::Kind::for_copying;
    if (command > 0) phrase.kind = Phrase::Kind::command;
    if (!phrases.empty() && (words.empty() || is_unit_of(phrases.back(), phrase))) {
      phrases.back().text += (words.empty() ? "" : " ") + phrase.text;
      phrases.back().width = width_without_color(phrases.back().text);
    } else {
      phrases.push_back(std::move(phrase));
    }
  }
  return phrases;
}

std::size_t cell_width(std::span<const Phrase> cell) {
  std::size_t width = cell.size() - 1;
  for (const Phrase& phrase : cell) width += phrase.width;
  return width;
}

class LineFolder {
 public:
  explicit LineFolder(std::size_t columns) : columns_(columns) {}

  std::string fold(std::span<const Phrase> phrases) {
    while (!phrases.empty()) {
      const auto next = std::find_if(phrases.begin() + 1, phrases.end(),
                                     [](const Phrase& it) { return it.gap >= kCellGap; });
      add_cell({phrases.begin(), next});
      phrases = {next, phrases.end()};
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::size_t room_from(std::size_t column) const {
    return columns_ - std::min(column, columns_);
  }

  [[nodiscard]] bool has_room_for(std::span<const Phrase> cell, std::size_t start) const {
    const std::size_t room = room_from(start);
    const auto can_be_folded = [room](const Phrase& it) {
      return it.width <= room || it.kind == Phrase::Kind::words;
    };
    return cell_width(cell) <= room || (room >= kLeastCellRoom && std::ranges::all_of(cell, can_be_folded));
  }

  void add_cell(std::span<const Phrase> cell) {
    const bool is_first = text_.empty();
    std::size_t start = column_ + cell.front().gap;
    if (!has_room_for(cell, start)) {
      if (cell.front().kind == Phrase::Kind::command) {
        start = std::min(start, kCommandIndent);
      } else if (text_column_ > kMovedCellIndent && room_from(text_column_) >= kLeastCellRoom &&
                 has_room_for(cell, text_column_)) {
        start = text_column_;
      } else {
        start = std::min(start, kMovedCellIndent);
      }
      if (!is_first) end_line();
    }
    text_column_ = cell_width(cell) > kWidestFigure ? start : 0;
    // Without extra indent, a continuation line would look like the next list item or table row.
    const std::size_t indent = start + (start > 0 ? 2 : 0);
    pad_to(start);
    add(cell.front(), indent);
    for (const Phrase& phrase : cell.subspan(1)) {
      const bool is_parted_anyway = phrase.kind == Phrase::Kind::words && phrase.width > room_from(indent);
      const bool stays = phrase.width < room_from(column_) || (is_parted_anyway && column_ <= indent);
      if (!stays) end_line();
      pad_to(stays ? column_ + 1 : indent);
      add(phrase, indent);
    }
  }

  void add(const Phrase& phrase, std::size_t indent) {
    if (phrase.width <= room_from(column_) || phrase.kind == Phrase::Kind::for_copying) {
      text_ += phrase.text;
      column_ += phrase.width;
    } else if (phrase.kind == Phrase::Kind::command) {
      add_in_continued_lines(phrase.text, column_ + kCommandIndent);
    } else {
      add_in_parts(phrase, indent);
    }
  }

  // Breaks a command with backslashes, so that a shell joins the lines again.
  void add_in_continued_lines(std::string_view command, std::size_t indent) {
    constexpr std::string_view kGoesOn = " \\";
    for (bool is_first = true; !command.empty(); is_first = false) {
      const std::string_view argument = command.substr(0, argument_size(command));
      command.remove_prefix(std::min(argument.size() + 1, command.size()));
      const std::size_t width = width_without_color(argument);
      if (!is_first && 1 + width + (command.empty() ? 0 : kGoesOn.size()) > room_from(column_)) {
        text_ += kGoesOn;
        end_line();
        pad_to(indent);
      } else if (!is_first) {
        pad_to(column_ + 1);
      }
      text_ += argument;
      column_ += width;
    }
  }

  // Breaks a long name after a dot, if there is one in the second half of what fits.
  void add_in_parts(const Phrase& phrase, std::size_t indent) {
    std::string_view rest = phrase.text;
    std::size_t width = phrase.width;
    while (width > room_from(column_)) {
      std::size_t size = 0;
      for (std::size_t used = 0; size < rest.size();) {
        const std::size_t code = color_code_size(rest.substr(size));
        const std::string_view next = first_character(rest.substr(size)).bytes;
        used += code > 0 ? 0 : text_width(next);
        if (used > room_from(column_) && size > 0) break;
        size += code > 0 ? code : next.size();
      }
      if (const std::size_t after_dot = rest.rfind('.', size - 1) + 1; after_dot > size / 2) size = after_dot;
      text_ += rest.substr(0, size);
      width -= width_without_color(rest.substr(0, size));
      rest.remove_prefix(size);
      end_line();
      pad_to(indent);
    }
    text_ += rest;
    column_ += width;
  }

  void end_line() {
    text_ += '\n';
    column_ = 0;
  }

  void pad_to(std::size_t column) {
    text_.append(column - column_, ' ');
    column_ = column;
  }

  std::size_t columns_;
  std::size_t column_ = 0;
  std::size_t text_column_ = 0;  // Where the last cell started, if it was words and not a figure.
  std::string text_;
};

}  // namespace

std::string wrap_lines(std::string_view text, std::size_t columns) {
  struct Line {
    std::string_view text;
    std::vector<Phrase> phrases;
    bool fits = true;

    [[nodiscard]] std::size_t indent() const { return phrases.empty() ? 0 : phrases.front().gap; }
  };
  std::vector<Line> lines;
  std::set<std::size_t> too_deep;
  for (std::size_t from = 0; from <= text.size(); from += lines.back().text.size() + 1) {
    const std::string_view words = text.substr(from, text.find('\n', from) - from);
    const Line& line =
        lines.emplace_back(Line{words, phrases_of(words), width_without_color(words) <= columns});
    if (!line.fits && line.indent() >= kDeepIndent) too_deep.insert(line.indent());
  }

  std::string out;
  for (Line& line : lines) {
    if (too_deep.contains(line.indent())) {
      line.phrases.front().gap /= 3;
      line.fits = false;
    }
    if (&line != lines.data()) out += '\n';
    out += line.fits ? std::string(line.text) : LineFolder(columns).fold(line.phrases);
  }
  return out;
}

}  // namespace longpole
