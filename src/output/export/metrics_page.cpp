#include "output/export/metrics_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace longpole {

std::string label_value(std::string_view name) {
  // Of the control characters, the format has an escape only for a newline.
  const std::string text = valid_utf8(name);
  std::string label;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find('\n', at), text.size());
    label += printable(text.substr(at, end - at)) + text.substr(end, 1);
    at = end + 1;
  }
  return shorten(label, kLongestLabel);
}

void MetricsPage::begin(std::string_view name, std::string_view type, std::string_view help) {
  name_ = fmt::format("longpole_{}", name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
}

void MetricsPage::sample(const Labels& labels, double value, std::string_view suffix) {
  text_.append(name_).append(suffix);
  for (const auto& label : labels) {
    text_.append(&label == labels.data() ? "{" : ",").append(label.first).append("=\"");
    for (const char each : label.second) {
      if (each == '\\' || each == '"' || each == '\n') text_ += '\\';
      text_ += each == '\n' ? 'n' : each;
    }
    text_ += '"';
  }
  text_ += fmt::format("{} {}\n", labels.empty() ? "" : "}", value);
}

}  // namespace longpole
