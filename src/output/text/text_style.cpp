#include "output/text/text_style.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/text/ascii_text.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxFunctionWidth = 80;

// Measures text as the console will print it, which may be in ASCII, so that cells line up.
std::size_t shown_width(std::string_view text) {
  return locale_is_utf8() ? text_width(text) : as_ascii(text).size();
}

std::string padding(std::string_view text, std::size_t width) {
  std::string spaces(width - std::min(width, shown_width(text)), ' ');
  return spaces;
}

std::string with_line(std::string_view file, std::uint32_t line) {
  return line == 0 || file.empty() ? printable(file) : fmt::format("{}:{}", printable(file), line);
}

}  // namespace

std::string TextStyle::wrap(std::string_view code, std::string_view text) const {
  return has_color && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

std::string pad_left(std::string_view text, std::size_t width) {
  return padding(text, width).append(text);
}

std::string pad_right(std::string_view text, std::size_t width) {
  return std::string(text) + padding(text, width);
}

std::string percent(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

std::string short_function(std::string_view function) {
  // A path with no host name is mostly kept: it is short, and "net/http" is better known than "http".
  const std::string_view path = function.substr(0, function.find_first_of("([< "));
  std::size_t slash = path.rfind('/');
  // Keep the element before a version suffix, since "v2" alone does not identify "caddy/v2".
  const std::string_view last = path.substr(slash + 1);
  if (last.size() > 1 && last[0] == 'v' && last.find_first_not_of("0123456789", 1) == last.find('.'))
    slash = path.rfind('/', slash - 1);
  const bool has_host = contains(path.substr(0, path.find('/')), ".");
  if (slash != std::string_view::npos && (has_host || contains(path, "/internal/")))
    function.remove_prefix(slash + 1);
  return shorten(printable(function), kMaxFunctionWidth);
}

std::string short_location(const StackTable& stacks, StackId frame) {
  const std::string_view file = stacks.text(stacks.frame(frame).file);
  return with_line(file.substr(file.find_last_of("/\\") + 1), stacks.frame(frame).line);
}

std::string place(const StackTable& stacks, StackId frame) {
  const std::string function = short_function(function_label(stacks, frame));
  const std::string location = short_location(stacks, frame);
  return location.empty() ? function : fmt::format("{} ({})", function, location);
}

std::string stack_lines(const StackTable& stacks, StackId stack, std::string_view indent) {
  std::string lines;
  for (; stack != StackId::none; stack = stacks.caller(stack)) {
    const Frame& frame = stacks.frame(stack);
    const std::string location = with_line(stacks.text(frame.file), frame.line);
    lines += fmt::format("{}{}{}{}\n", indent, printable(function_label(stacks, stack)),
                         location.empty() ? "" : "  ", location);
  }
  return lines;
}

std::vector<std::string> table_lines(std::string_view alignment,
                                     const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), shown_width(row[column]));
    }
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += (alignment[column] == 'r' ? pad_left : pad_right)(row[column], widths[column]) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace longpole
