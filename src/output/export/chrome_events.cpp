#include "output/export/chrome_events.h"

#include <algorithm>
#include <tuple>

#include "output/json/json.h"

namespace longpole {
namespace {

constexpr std::string_view kMetadata = "__metadata";

}  // namespace

std::uint32_t ChromeEvents::add_process(std::string name) {
  const Row row{++last_id_, 0};
  events_.push_back({'M', row, kMetadata, "process_name", 0, 0, 0, {{"name", std::move(name)}}});
  events_.push_back({'M', row, kMetadata, "process_sort_index", 0, 0, last_id_});
  return row.process;
}

ChromeEvents::Row ChromeEvents::add_row(std::uint32_t process, std::string name) {
  const Row row{process, ++last_id_};
  events_.push_back({'M', row, kMetadata, "thread_name", 0, 0, 0, {{"name", std::move(name)}}});
  return row;
}

void ChromeEvents::add_span(Row row, std::string_view category, std::string name, Nanos start, Nanos end,
                            Details details) {
  events_.push_back({has_length(start, end) ? 'X' : 'I', row, category, std::move(name), ticks(start),
                     std::max<std::int64_t>(ticks(end) - ticks(start), 0), 0, std::move(details)});
}

void ChromeEvents::add_arrow(std::string_view category, std::string name, Row from, Nanos from_time, Row to,
                             Nanos to_time) {
  events_.push_back({'s', from, category, name, ticks(from_time), 0, ++last_id_});
  events_.push_back({'f', to, category, std::move(name), ticks(to_time), 0, last_id_});
}

std::string ChromeEvents::finish(const Warnings& warnings) {
  // Order matters to viewers. Of two spans with the same start, they treat the first as the outer one, and
  // they attach an arrow's end to the span that is open.
  std::ranges::stable_sort(events_, {}, [](const Event& event) {
    return std::tuple(event.phase != 'M', event.start, -event.length);
  });
  const auto microseconds = [](std::int64_t count) {
    return static_cast<double>(count * kTick) / kMicrosecond;
  };
  Json json;
  json.field("displayTimeUnit", "ms");
  json.objects("traceEvents", events_, [&](const Event& event) {
    json.field("name", event.name);
    json.field("cat", event.category);
    json.field("ph", std::string_view(&event.phase, 1));
    json.field("pid", event.row.process);
    json.field("tid", event.row.thread);
    json.field("ts", microseconds(event.start));
    if (event.phase == 'X') json.field("dur", microseconds(event.length));
    if (event.phase == 'I') json.field("s", "t");
    if (event.phase == 's' || event.phase == 'f') json.field("id", event.id);
    if (event.phase == 'f') json.field("bp", "e");
    json.key("args").object([&] {
      if (event.phase == 'M' && event.id != 0) json.field("sort_index", event.id);
      for (const auto& [key, value] : event.details) json.field(key, value);
    });
  });
  return json.finish(warnings);
}

}  // namespace longpole
