#include "output/text/footprint_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/blame/blame.h"
#include "base/size.h"
#include "base/text.h"
#include "output/text/amounts.h"
#include "output/words/footprint_words.h"

namespace longpole {
namespace {

constexpr std::size_t kFootprintRowsShown = 4;
constexpr std::size_t kMostHoldersListed = 100;
constexpr std::size_t kStepsOfPathShown = 5;
constexpr std::size_t kStepWidth = 70;
// A part's rate is shown if it moved the part by this much in all.
constexpr double kLeastChangeShown = 3e6;

double share_of(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

std::string figures(std::string_view amount, double share, std::string_view note, TextStyle style) {
  return fmt::format("{} {}  {}  ", pad_left(amount, 9), pad_left(percent(share), 4),
                     style.faint(pad_left(note, 14)));
}

std::string aside(std::string_view text, TextStyle style) {
  return text.empty() ? "" : fmt::format("{:34}{}\n", "", style.faint(text));
}

std::string more_rows(std::size_t count, TextStyle style) {
  return count == 0 ? "" : style.faint(fmt::format("{:32}and {} more", "", with_commas(count))) + '\n';
}

// The way from a root to the holder mostly leads through a container's or a server's insides.
std::string path_in_words(const HolderRow& row, bool is_full) {
  const std::span<const std::string> path = row.path;
  std::vector<std::string> steps;
  const std::size_t skipped = is_full || row.holder_in_path < kStepsOfPathShown ? 0 : row.holder_in_path;
  if (skipped > 0) steps = {printable(path[1]), "…"};
  for (const std::string& step : path.subspan(skipped))
    steps.push_back(is_full ? printable(step) : shorten(short_type(step), kStepWidth));
  return fmt::to_string(fmt::join(steps, " → "));
}

std::string contents_in_words(const HolderRow& row) {
  std::vector<std::string> types;
  for (const TypeTotal& type : std::span(row.types).first(std::min<std::size_t>(row.types.size(), 2)))
    types.push_back(fmt::format("{} in {} {}", format_bytes(type.bytes), with_commas(type.objects),
                                shorten(short_type(type.name), kStepWidth)));
  return fmt::to_string(fmt::join(types, ", "));
}

}  // namespace

std::string parts_text(const MemoryReport& report, TextStyle style) {
  if (!report.process) return "";
  const ProcessMemory& process = *report.process;
  std::string text = fmt::format("\n{} {}", style.strong(process.is_rss ? "RSS" : "Held by the runtime"),
                                 format_bytes(process.bytes));
  if (process.whole_rise && process.bytes_per_s > 0) text += ", growing " + per_second(process.bytes_per_s);
  if (process.limit > 0)
    text += fmt::format(", {} of its limit of {}", percent(share_of(process.bytes, process.limit)),
                        format_bytes(process.limit));
  if (!process.is_rss) text += style.faint(" (the RSS is not seen, so native memory is left out)");
  text += '\n';
  for (std::size_t index = 0; process.has_parts && index < process.parts.size(); ++index) {
    const ProcessMemory::Part& part = process.parts.at(index);
    const bool has_moved = std::abs(part.bytes_per_s) * in_seconds(process.span) >= kLeastChangeShown;
    if (part.bytes == 0) continue;
    text +=
        figures(format_bytes(part.bytes), share_of(part.bytes, process.bytes),
                has_moved ? (part.bytes_per_s > 0 ? "+" : "-") + per_second(part.bytes_per_s) : "", style);
    text.append(part_in_words(id_at<MemoryPart>(index), report)) += '\n';
  }
  return text;
}

std::string goroutines_text(const MemoryReport& report, const StackTable& stacks, bool is_full,
                            TextStyle style) {
  const bool is_relevant = report.finding.basis == MemoryFinding::Basis::goroutines ||
                           report.finding.basis == MemoryFinding::Basis::finalizers || report.recorded == 0;
  if (report.goroutines.empty() || (!is_full && !is_relevant)) return "";
  std::string text =
      "\n" + style.strong(counted(report.counts.goroutines, "goroutine") + ", waiting in") + '\n';
  const std::size_t shown =
      is_full ? report.goroutines.size() : std::min(report.goroutines.size(), kFootprintRowsShown);
  for (const GoroutineRow& row : std::span(report.goroutines).first(shown)) {
    std::string growth =
        row.per_s > 0 ? fmt::format("{:+.1f}/s", row.per_s) : fmt::format("{:+}", row.gained);
    if (!row.is_growing) growth = row.leaked > 0 ? with_commas(row.leaked) + " leaked" : "";
    text += figures(with_commas(row.count), share_of(row.count, report.counts.goroutines), growth, style) +
            place(stacks, row.blamed);
    if (row.wait_on != WaitOn::unknown) text.append("  ").append(traits_of(row.wait_on).name);
    text += '\n';
    if (row.creator != StackId::none)
      text += aside("started by " + place(stacks, frame_to_blame(row.creator, stacks)), style);
    if (is_full) text += style.faint(stack_lines(stacks, row.stack, std::string(34, ' ')));
  }
  return text + more_rows(report.goroutines.size() - shown, style);
}

std::string holders_text(const MemoryReport& report, bool is_full, TextStyle style) {
  if (!report.holders) return "";
  const HeapHolders& holders = *report.holders;
  std::string title =
      fmt::format("{} {} in {}", holders.why_partial.empty() ? "Live heap" : "A part of the live heap,",
                  format_bytes(holders.bytes), counted(holders.objects, "object"));
  if (holders.earlier_bytes) title += ", up from " + format_bytes(*holders.earlier_bytes);
  if (holders.earlier_bytes > holders.bytes) title.replace(title.rfind("up"), 2, "down");
  std::string text = "\n" + style.strong(title + ", held by") + '\n';
  std::size_t shown = std::min(holders.rows.size(), is_full ? kMostHoldersListed : kFootprintRowsShown);
  while (!is_full && shown > 1 && holders.rows[shown - 1].share < 0.01) --shown;
  for (const HolderRow& row : std::span(holders.rows).first(shown)) {
    const std::string note =
        holders.earlier_bytes
            ? (row.grown_bytes >= 0 ? "+" : "") + format_amount(static_cast<double>(row.grown_bytes), kBytes)
            : counted(row.objects, "object");
    text += figures(format_bytes(row.bytes), row.share, note, style) + short_type(row.name) +
            (row.is_shared ? "  shared with others\n" : "\n");
    if (is_full || &row == holders.rows.data() || row.share >= 0.1)
      text += aside(path_in_words(row, is_full), style) + aside(contents_in_words(row), style);
  }
  text += more_rows(holders.rows.size() - shown, style);
  if (holders.pause > 0)
    text +=
        style.faint("Taking the graph paused the service for " + format_duration(holders.pause) + ".") + '\n';
  return text;
}

}  // namespace longpole
