#include "runtimes/dotnet/wire/in_order.h"

#include <algorithm>

namespace longpole::dotnet {

InOrder::InOrder(std::span<EventPass* const> passes) {
  for (EventPass* pass : passes) lanes_.emplace_back(*pass);
}

void InOrder::begin(const nettrace::TraceHeader& header) {
  for (const Lane& lane : lanes_) lane.pass.begin(header);
}

bool InOrder::wants(const nettrace::EventType& type) const {
  return std::ranges::any_of(lanes_, [&](const Lane& lane) { return lane.pass.wants(type); });
}

void InOrder::on_event(const nettrace::Event& event) {
  for (Lane& lane : lanes_) {
    if (!lane.wanted.by(lane.pass, *event.type)) continue;
    nettrace::Event wanted = event;
    if (!lane.pass.wants_stack(*event.type)) wanted.stack = {};
    lane.sorter.add(wanted);
  }
}

void InOrder::on_settled(nettrace::Ticks ticks) {
  for (Lane& lane : lanes_) lane.sorter.release_through(ticks);
}

bool InOrder::finish() {
  for (Lane& lane : lanes_) lane.sorter.release_all();
  return std::ranges::none_of(lanes_, [](const Lane& lane) { return lane.sorter.misordered(); });
}

}  // namespace longpole::dotnet
