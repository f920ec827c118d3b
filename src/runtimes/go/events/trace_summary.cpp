#include "runtimes/go/events/trace_summary.h"

#include <fmt/format.h>

#include "base/size.h"
#include "base/text.h"

namespace longpole::go {

TraceInfo describe_trace(const TraceExtent& extent, const TraceCounts& counts) {
  TraceInfo info{
      .format = "go-trace", .title = "Go execution trace, format " + extent.version, .extent = extent};
  std::uint64_t records = 0;
  for (const auto& [type, count] : counts.events) {
    info.events.push_back({type, count});
    records += count;
  }

  info.fields = {{"generations", extent.generations},
                 {"collections", counts.collections},
                 {"goroutines", counts.goroutines},
                 {"tasks", counts.complete_tasks},
                 {"cpu_samples", extent.cpu_samples}};
  std::string tasks = with_commas(counts.complete_tasks);
  if (const auto& task = counts.longest_task) {
    tasks += fmt::format("; the longest is {} ({}), {}", task->id, printable(task->name),
                         format_duration(task->duration));
    info.fields.push_back({"longest_task", std::vector<TraceInfo::Field>{{"id", std::to_string(task->id)},
                                                                         {"name", task->name},
                                                                         {"duration_ns", task->duration}}});
  }
  info.fields.push_back({"events_total", records});

  info.facts = {{"Duration", fmt::format("{} in {}{}", format_duration(extent.duration),
                                         counted(extent.generations, "generation"),
                                         extent.truncated ? ", then cut short" : "")},
                {"Size", format_bytes(extent.bytes)},
                {"Goroutines", with_commas(counts.goroutines)},
                {"Complete tasks", tasks},
                {"Collections", with_commas(counts.collections)},
                {"CPU samples", with_commas(extent.cpu_samples)},
                {"Records", with_commas(records)}};
  if (extent.start) info.facts.insert(info.facts.begin(), {"Started", format_rfc3339(*extent.start)});
  return info;
}

}  // namespace longpole::go
