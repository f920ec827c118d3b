// Helpers that the text outputs share. Text from a trace must go through printable() before it gets here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "model/stacks.h"

namespace longpole {

struct TextStyle {
  static constexpr std::size_t kAnyWidth = std::numeric_limits<std::size_t>::max();

  bool has_color = false;
  std::size_t columns = kAnyWidth;  // Only drawings need it: the console folds the rest.

  [[nodiscard]] std::string strong(std::string_view text) const { return wrap("1", text); }
  [[nodiscard]] std::string faint(std::string_view text) const { return wrap("2", text); }
  [[nodiscard]] std::string culprit(std::string_view text) const { return wrap("1;31", text); }
  [[nodiscard]] std::string wrap(std::string_view code, std::string_view text) const;
};

std::string pad_left(std::string_view text, std::size_t width);
std::string pad_right(std::string_view text, std::size_t width);
std::string percent(double share);

// Printable, and without its import path: "reverseproxy.(*Handler).ServeHTTP".
std::string short_function(std::string_view function);
// "main.reload (prices.go:41)".
std::string place(const StackTable& stacks, StackId frame);
// "prices.go:41"; empty if the frame has no file.
std::string short_location(const StackTable& stacks, StackId frame);
// One line for each frame, innermost first, with whole names and paths.
std::string stack_lines(const StackTable& stacks, StackId stack, std::string_view indent);

// Lines up plain cells. Each letter of `alignment` is a column: 'l' for left, 'r' for right.
std::vector<std::string> table_lines(std::string_view alignment,
                                     const std::vector<std::vector<std::string>>& rows);

}  // namespace longpole
