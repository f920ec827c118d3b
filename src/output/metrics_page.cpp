#include "output/metrics_page.h"

#include <fmt/format.h>

#include "base/text.h"

namespace longpole {

std::string label_value(std::string_view name) {
  return shorten(valid_utf8(name), kLongestLabel);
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
