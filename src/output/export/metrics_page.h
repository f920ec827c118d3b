// Writes Prometheus's text format.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace longpole {

inline constexpr std::size_t kLongestLabel = 200;

// Turns a name from a trace into a label value: valid UTF-8, with control characters spelt out, and no longer
// than kLongestLabel. Names that give the same value are one series, so callers use it as their key.
std::string label_value(std::string_view name);

class MetricsPage {
 public:
  static constexpr std::string_view kContentType = "text/plain; version=0.0.4; charset=utf-8";

  using Labels = std::vector<std::pair<std::string_view, std::string_view>>;

  // The samples that follow are of this metric. `name` gets the prefix "longpole_".
  void begin(std::string_view name, std::string_view type, std::string_view help);
  void sample(const Labels& labels, double value, std::string_view suffix = "");

  std::string finish() { return std::move(text_); }

 private:
  std::string text_;
  std::string name_;
};

}  // namespace longpole
