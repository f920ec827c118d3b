#include "output/listings/watch_log_info.h"

#include <fmt/format.h>

#include <vector>

#include "base/size.h"
#include "base/text.h"
#include "output/json/json.h"

namespace longpole {

std::string watch_log_info_text(const WatchLogInfo& info, std::string_view name, TextStyle style) {
  std::vector<std::string_view> runtimes;
  runtimes.reserve(info.runtimes.size());
  for (const RuntimeTraits* runtime : info.runtimes) runtimes.push_back(runtime->label);
  std::vector<std::vector<std::string>> facts{
      {"From", format_rfc3339(info.first)},
      {"Until", format_rfc3339(info.last)},
      {"Duration",
       fmt::format("{}, from {} of watch", format_duration(info.duration()), counted(info.watches, "run"))},
      {"Size", format_bytes(info.bytes)},
      {"Collections", with_commas(info.collections)},
      {"Allocation samples", with_commas(info.allocation_samples)}};
  if (info.events_lost > 0) facts.push_back({"Events lost", with_commas(info.events_lost)});
  if (info.lines_left_out > 0) facts.push_back({"Lines left out", with_commas(info.lines_left_out)});

  std::string text =
      fmt::format("{}: watch log of {}\n\n", style.strong(printable(name)), fmt::join(runtimes, " and "));
  for (const std::string& line : table_lines("ll", facts)) text += line + '\n';
  return text;
}

std::string watch_log_info_json(const WatchLogInfo& info, const Warnings& warnings) {
  Json json;
  json.field("format", "watch-log");
  json.field("version", "1");
  json.field("duration_ns", info.duration());
  json.field("truncated", info.truncated);
  json.field("start", format_rfc3339(info.first));
  json.field("bytes", info.bytes);
  json.key("runtimes").array(info.runtimes, [&](const RuntimeTraits* runtime) { json.value(runtime->name); });
  json.field("watches", info.watches);
  json.field("collections", info.collections);
  json.field("allocation_samples", info.allocation_samples);
  json.field("events_lost", info.events_lost);
  json.field("lines_left_out", info.lines_left_out);
  json.field("events_total", info.collections + info.allocation_lines + info.loss_lines);
  json.key("events").object([&] {
    json.field("gc", info.collections);
    json.field("allocations", info.allocation_lines);
    json.field("lost", info.loss_lines);
  });
  return json.finish(warnings);
}

}  // namespace longpole
