#include "output/export/chrome_events.h"

#include <algorithm>
#include <tuple>

#include "output/json/json.h"

namespace longpole {
namespace {

constexpr std::string_view kMetadata = "__metadata";

}  // namespace

ChromeEvents::Text ChromeEvents::intern(std::string_view text) {
  if (const auto known = text_places_.find(text); known != text_places_.end()) return known->second;
  const auto place = static_cast<Text>(texts_.size());
  text_places_.emplace(texts_.emplace_back(text), place);
  return place;
}

ChromeEvents::Event& ChromeEvents::add(char phase, Row row, std::string_view category, std::string_view name,
                                       Nanos start, const Details& details) {
  events_.push_back({phase, static_cast<std::uint8_t>(details.size()), row, intern(category), intern(name), 0,
                     static_cast<std::uint32_t>(details_.size()), ticks(start)});
  for (const auto& [key, value] : details) details_.emplace_back(intern(key), intern(value));
  return events_.back();
}

std::uint32_t ChromeEvents::add_process(std::string_view name) {
  const Row row{++last_id_, 0};
  add('M', row, kMetadata, "process_name", 0, {{"name", std::string(name)}});
  add('M', row, kMetadata, "process_sort_index").id = last_id_;
  return row.process;
}

ChromeEvents::Row ChromeEvents::add_row(std::uint32_t process, std::string_view name) {
  const Row row{process, ++last_id_};
  add('M', row, kMetadata, "thread_name", 0, {{"name", std::string(name)}});
  return row;
}

void ChromeEvents::add_span(Row row, std::string_view category, std::string_view name, Nanos start, Nanos end,
                            const Details& details) {
  add(has_length(start, end) ? 'X' : 'I', row, category, name, start, details).length =
      std::max<std::int64_t>(ticks(end) - ticks(start), 0);
}

void ChromeEvents::add_arrow(std::string_view category, std::string_view name, Row from, Nanos from_time,
                             Row to, Nanos to_time) {
  ++last_id_;
  add('s', from, category, name, from_time).id = last_id_;
  add('f', to, category, name, to_time).id = last_id_;
}

void ChromeEvents::finish(const Warnings& warnings, const std::function<void(Bytes)>& output) {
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
    json.drain(output);
    json.field("name", texts_[event.name]);
    json.field("cat", texts_[event.category]);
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
      for (std::size_t index = 0; index < event.detail_count; ++index) {
        const auto [key, value] = details_[event.first_detail + index];
        json.field(texts_[key], texts_[value]);
      }
    });
  });
  output(as_bytes(json.finish(warnings)));
}

}  // namespace longpole
