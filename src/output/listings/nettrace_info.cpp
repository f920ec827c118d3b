#include "output/listings/nettrace_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "output/json/json.h"

namespace longpole {

std::string nettrace_info_text(const NettraceInfo& info, std::string_view name, TextStyle style) {
  const TraceExtent& extent = info.extent;
  std::string collections = with_commas(info.collections);
  for (const auto& [generation, count] : info.collections_by_generation) {
    collections += fmt::format("; {} of generation {}", with_commas(count), generation);
  }
  const std::vector<std::vector<std::string>> facts{
      {"Started", extent.start ? format_rfc3339(*extent.start) : "?"},
      {"Duration", format_duration(extent.duration) + (extent.truncated ? ", then cut short" : "")},
      {"Size", format_bytes(extent.bytes)},
      {"Process", fmt::format("{}, {}-bit, {}", info.process_id, 8 * info.pointer_size,
                              counted(info.threads, "thread"))},
      {"Collections", collections},
      {"Method names", info.has_rundown ? "a whole rundown" : "no whole rundown, so stacks will have gaps"},
      {"Events",
       fmt::format("{}, and {} lost", with_commas(info.events_total), with_commas(info.events_lost))}};

  std::vector<std::pair<std::string, NettraceInfo::EventCount>> events(info.events.begin(),
                                                                       info.events.end());
  std::ranges::stable_sort(events, std::greater{}, [](const auto& entry) { return entry.second.count; });
  std::vector<std::vector<std::string>> counts;
  counts.reserve(events.size());
  for (const auto& [id, event] : events)
    counts.push_back({with_commas(event.count), printable(id), printable(event.name)});

  std::string text =
      fmt::format("{}: .NET trace, nettrace format {}\n\n", style.strong(printable(name)), extent.version);
  for (const std::string& line : table_lines("ll", facts)) text += line + '\n';
  for (const std::string& line : table_lines("rll", counts)) text += "  " + line + '\n';
  return text;
}

std::string nettrace_info_json(const NettraceInfo& info, const Warnings& warnings) {
  const TraceExtent& extent = info.extent;
  Json json;
  const auto by_number = [&](std::string_view name, const auto& counts) {
    json.key(name).object([&] {
      for (const auto& [number, count] : counts) json.field(std::to_string(number), count);
    });
  };
  json.field("format", "nettrace");
  json.field("version", extent.version);
  json.field("duration_ns", extent.duration);
  json.field("truncated", extent.truncated);
  if (extent.start) json.field("start", format_rfc3339(*extent.start));
  json.field("bytes", extent.bytes);
  json.field("pid", info.process_id);
  json.field("pointer_size", info.pointer_size);
  json.field("threads", info.threads);
  json.field("collections", info.collections);
  by_number("collections_by_generation", info.collections_by_generation);
  by_number("collections_by_reason", info.collections_by_reason);
  json.field("allocation_tick_bytes", info.allocation_tick_bytes);
  json.field("has_rundown", info.has_rundown);
  json.field("events_total", info.events_total);
  json.field("events_lost", info.events_lost);
  json.key("events").object([&] {
    for (const auto& [id, event] : info.events) json.field(id, event.count);
  });
  return json.finish(warnings);
}

}  // namespace longpole
