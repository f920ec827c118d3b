#include "output/listings/trace_info.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/json/json.h"

namespace longpole {
namespace {

void write_fields(Json& json, const std::vector<TraceInfo::Field>& fields) {
  for (const TraceInfo::Field& field : fields) {
    json.key(field.name);
    std::visit(
        [&json]<class Value>(const Value& value) {
          if constexpr (std::is_same_v<Value, std::vector<TraceInfo::Field>>) {
            json.object([&] { write_fields(json, value); });
          } else {
            json.value(value);
          }
        },
        field.value);
  }
}

}  // namespace

std::string trace_info_text(const TraceInfo& info, std::string_view name, TextStyle style) {
  std::vector<std::vector<std::string>> facts;
  facts.reserve(info.facts.size());
  for (const TraceInfo::Fact& fact : info.facts) facts.push_back({fact.name, fact.value});

  std::vector<TraceInfo::EventCount> events = info.events;
  std::ranges::stable_sort(events, std::greater{}, &TraceInfo::EventCount::count);
  std::vector<std::vector<std::string>> counts;
  counts.reserve(events.size());
  for (const TraceInfo::EventCount& event : events)
    counts.push_back({with_commas(event.count), printable(event.type), printable(event.name)});

  std::string text = fmt::format("{}: {}\n\n", style.strong(printable(name)), info.title);
  for (const std::string& line : table_lines("ll", facts)) text += line + '\n';
  for (const std::string& line : table_lines("rll", counts)) text += "  " + line + '\n';
  return text;
}

std::string trace_info_json(const TraceInfo& info, const Warnings& warnings) {
  const TraceExtent& extent = info.extent;
  Json json;
  json.field("format", info.format);
  json.field("version", extent.version);
  json.field("duration_ns", extent.duration);
  json.field("truncated", extent.truncated);
  if (extent.start) json.field("start", format_rfc3339(*extent.start));
  json.field("bytes", extent.bytes);
  write_fields(json, info.fields);
  json.key("events").object([&] {
    for (const TraceInfo::EventCount& event : info.events) json.field(event.type, event.count);
  });
  return json.finish(warnings);
}

}  // namespace longpole
