#include "output/text/heap_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/size.h"
#include "base/text.h"

namespace longpole {
namespace {

constexpr std::size_t kMostColumns = 64;
constexpr int kRows = 3;
constexpr std::size_t kLabelWidth = 9;
constexpr std::array<std::string_view, 9> kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

// Returns each column's peak. The size between collections is unknown, so the last one is carried forward.
std::vector<std::uint64_t> columns_of(const std::vector<HeapStep>& steps, std::size_t count) {
  const Nanos start = steps.front().start;
  const auto length = static_cast<double>(steps.back().start + steps.back().duration - start);
  std::vector<std::uint64_t> columns;
  std::uint64_t last = 0;
  for (const HeapStep& step : steps) {
    const auto column = static_cast<std::size_t>(static_cast<double>(step.start - start) / length *
                                                 static_cast<double>(count));
    if (columns.size() < column) columns.resize(column, last);
    if (columns.size() == column) columns.push_back(0);
    columns.back() = std::max(columns.back(), step.most_bytes);
    last = step.last_bytes;
  }
  columns.resize(count, last);
  return columns;
}

std::string label(const MemoryReport& report, Nanos time) {
  if (!report.start) return format_duration(time);
  std::string text = format_rfc3339(WallTime{static_cast<Nanos>(*report.start) + time});
  text[10] = ' ';
  return text.substr(0, 19) + " UTC";
}

}  // namespace

std::string heap_chart(const MemoryReport& report, TextStyle style) {
  if (report.heap.size() < 3) return "";
  const std::vector<std::uint64_t> columns =
      columns_of(report.heap, std::min(kMostColumns, style.columns - kLabelWidth - 2));
  const std::uint64_t peak = std::max<std::uint64_t>(std::ranges::max(columns), 1);
  std::string text;
  for (int row = kRows - 1; row >= 0; --row) {
    std::string line =
        pad_left(row == kRows - 1 ? format_bytes(peak) : (row == 0 ? "0" : ""), kLabelWidth) + " │";
    for (const std::uint64_t bytes : columns) {
      const auto eighths =
          static_cast<int>(std::ceil(static_cast<double>(bytes) / static_cast<double>(peak) * kRows * 8));
      line += kBlocks.at(std::clamp(eighths - row * 8, 0, 8));
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  const std::string first = label(report, std::max(report.heap.front().start, report.from));
  const std::string last =
      label(report, std::min(report.heap.back().start + report.heap.back().duration, report.until));
  const std::string left = pad_left("", kLabelWidth + 2) + first + "  ";
  const std::size_t width = kLabelWidth + 2 + columns.size();
  return text + style.faint(left + pad_left(last, width - std::min(width, text_width(left)))) + '\n';
}

}  // namespace longpole
