#include "runtimes/dotnet/events/trace_summary.h"

#include <fmt/format.h>

#include "base/size.h"
#include "base/text.h"

namespace longpole::dotnet {
namespace {

std::vector<TraceInfo::Field> by_number(const std::map<std::uint32_t, std::uint64_t>& counts) {
  std::vector<TraceInfo::Field> fields;
  fields.reserve(counts.size());
  for (const auto& [number, count] : counts) fields.push_back({std::to_string(number), count});
  return fields;
}

}  // namespace

TraceInfo describe_trace(const TraceCounts& counts) {
  const TraceExtent& extent = counts.extent;
  TraceInfo info{
      .format = "nettrace", .title = ".NET trace, nettrace format " + extent.version, .extent = extent};
  std::string collections = with_commas(counts.collections);
  for (const auto& [generation, count] : counts.collections_by_generation)
    collections += fmt::format("; {} of generation {}", with_commas(count), generation);
  info.facts = {
      {"Started", extent.start ? format_rfc3339(*extent.start) : "?"},
      {"Duration", format_duration(extent.duration) + (extent.truncated ? ", then cut short" : "")},
      {"Size", format_bytes(extent.bytes)},
      {"Process", fmt::format("{}, {}-bit, {}", counts.process_id, 8 * counts.pointer_size,
                              counted(counts.threads, "thread"))},
      {"Collections", collections},
      {"Method names", counts.has_rundown ? "a whole rundown" : "no whole rundown, so stacks will have gaps"},
      {"Events",
       fmt::format("{}, and {} lost", with_commas(counts.events_total), with_commas(counts.events_lost))}};
  info.fields = {{"pid", std::uint64_t{counts.process_id}},
                 {"pointer_size", std::uint64_t{counts.pointer_size}},
                 {"threads", counts.threads},
                 {"collections", counts.collections},
                 {"collections_by_generation", by_number(counts.collections_by_generation)},
                 {"collections_by_reason", by_number(counts.collections_by_reason)},
                 {"allocation_tick_bytes", counts.allocation_tick_bytes},
                 {"has_rundown", counts.has_rundown},
                 {"events_total", counts.events_total},
                 {"events_lost", counts.events_lost}};
  for (const auto& [id, event] : counts.events) info.events.push_back({id, event.count, event.name});
  return info;
}

}  // namespace longpole::dotnet
