#include "output/listings/go_trace_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "base/text.h"
#include "output/json/json.h"

namespace longpole {
namespace {

std::uint64_t total_events(const TraceInfo& info) {
  std::uint64_t total = 0;
  for (const auto& entry : info.events) total += entry.second;
  return total;
}

}  // namespace

std::string go_trace_info_text(const TraceInfo& info, std::string_view name, TextStyle style) {
  const TraceExtent& extent = info.extent;
  std::vector<std::vector<std::string>> facts{
      {"Duration",
       fmt::format("{} in {}{}", format_duration(extent.duration), counted(extent.generations, "generation"),
                   extent.truncated ? ", then cut short" : "")},
      {"Size", format_bytes(extent.bytes)},
      {"Goroutines", with_commas(info.goroutines)},
      {"Complete tasks", with_commas(info.complete_tasks)},
      {"Collections", with_commas(info.collections)},
      {"CPU samples", with_commas(extent.cpu_samples)},
      {"Records", with_commas(total_events(info))}};
  if (const auto& task = info.longest_task) {
    facts[3][1] += fmt::format("; the longest is {} ({}), {}", task->id, printable(task->name),
                               format_duration(task->duration));
  }
  if (extent.start) facts.insert(facts.begin(), {"Started", format_rfc3339(*extent.start)});

  std::vector<std::pair<std::string, std::uint64_t>> events(info.events.begin(), info.events.end());
  std::ranges::stable_sort(events, std::greater{}, &std::pair<std::string, std::uint64_t>::second);
  std::vector<std::vector<std::string>> counts;
  counts.reserve(events.size());
  for (const auto& [type, count] : events) counts.push_back({with_commas(count), type});

  std::string text =
      fmt::format("{}: Go execution trace, format {}\n\n", style.strong(printable(name)), extent.version);
  for (const std::string& line : table_lines("ll", facts)) text += line + '\n';
  for (const std::string& line : table_lines("rl", counts)) text += "  " + line + '\n';
  return text;
}

std::string go_trace_info_json(const TraceInfo& info, const Warnings& warnings) {
  const TraceExtent& extent = info.extent;
  Json json;
  json.field("format", "go-trace");
  json.field("version", extent.version);
  json.field("duration_ns", extent.duration);
  json.field("truncated", extent.truncated);
  if (extent.start) json.field("start", format_rfc3339(*extent.start));
  json.field("bytes", extent.bytes);
  json.field("generations", extent.generations);
  json.field("collections", info.collections);
  json.field("goroutines", info.goroutines);
  json.field("tasks", info.complete_tasks);
  json.field("cpu_samples", extent.cpu_samples);
  if (const auto& task = info.longest_task) {
    json.key("longest_task").object([&] {
      json.field("id", std::to_string(task->id));
      json.field("name", task->name);
      json.field("duration_ns", task->duration);
    });
  }
  json.field("events_total", total_events(info));
  json.key("events").object([&] {
    for (const auto& [type, count] : info.events) json.field(type, count);
  });
  return json.finish(warnings);
}

}  // namespace longpole
