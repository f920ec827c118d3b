#include "runtimes/dotnet/events/event_lister.h"

#include "runtimes/dotnet/wire/payload.h"

namespace longpole::dotnet {

void EventLister::begin(const nettrace::TraceHeader& header) {
  header_ = header;
  if (filter_.since) since_ = filter_.since->offset(header.start).value_or(since_);
  if (filter_.until) until_ = filter_.until->offset(header.start).value_or(until_);
}

void EventLister::on_event(const nettrace::Event& event) {
  const Nanos time = header_.since_start(event.ticks);
  if (time >= since_ && time <= until_ && (!filter_.thread || filter_.thread == event.thread))
    list(event, time);
  namer_.follow(kinds_(*event.type), event, time);
}

const nettrace::EventType& EventLister::described_type(const nettrace::EventType& type) {
  const auto [entry, is_new] = described_.try_emplace(type.index);
  if (is_new) {
    entry->second = described(type, header_.pointer_size);
    if (entry->second.name.empty()) entry->second.name = "Event" + std::to_string(type.id);
  }
  return entry->second;
}

void EventLister::list(const nettrace::Event& event, Nanos time) {
  const nettrace::EventType& type = described_type(*event.type);
  std::vector<nettrace::FieldValue> values = nettrace::read_payload(type.fields, event.payload);
  if (event.activity != nettrace::Guid{})
    values.push_back({"activity", nettrace::format_guid(event.activity)});
  if (event.related_activity != nettrace::Guid{}) {
    values.push_back({"related_activity", nettrace::format_guid(event.related_activity)});
  }

  ListedEvent listed{.type = type.name,
                     .time = time,
                     .wall_time = WallTime{static_cast<Nanos>(header_.start) + time},
                     .thread = event.thread,
                     .fields = {{"provider", type.provider}, {"event_id", std::uint64_t{type.id}}},
                     .stack = namer_.name(namer_.look_up(event.stack, time))};
  for (const nettrace::FieldValue& field : values) {
    std::visit([&](const auto& value) { listed.fields.push_back({field.name, value}); }, field.value);
  }
  on_event_(listed);
}

}  // namespace longpole::dotnet
