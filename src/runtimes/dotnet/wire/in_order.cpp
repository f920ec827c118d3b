#include "runtimes/dotnet/wire/in_order.h"

#include <algorithm>

namespace longpole::dotnet {

InOrder::InOrder(nettrace::TypeTable& types, std::span<EventPass* const> passes)
    : reader_(types, *this, OnDamage::skip) {
  for (EventPass* pass : passes) lanes_.emplace_back(*pass);
}

void InOrder::begin(const nettrace::TraceHeader& header) {
  for (const Lane& lane : lanes_) lane.pass.begin(header);
}

bool InOrder::wants(const nettrace::EventType& type) const {
  return std::ranges::any_of(lanes_, [&](const Lane& lane) { return lane.pass.wants(type); });
}

void InOrder::on_events(std::span<const nettrace::Event> events) {
  using Stack = nettrace::Sorter::Stack;
  for (Lane& lane : lanes_) {
    const auto use_of = [&pass = lane.pass](const nettrace::EventType& type) {
      if (!pass.wants(type)) return Use::none;
      return pass.wants_stack(type) ? Use::whole : Use::without_stack;
    };
    for (const nettrace::Event& event : events) {
      const Use use = lane.uses.get(*event.type, use_of);
      if (use != Use::none) lane.sorter.add(event, use == Use::whole ? Stack::borrow : Stack::drop);
    }
  }
}

void InOrder::on_settled(nettrace::Ticks ticks) {
  for (Lane& lane : lanes_) lane.sorter.release_through(ticks);
}

void InOrder::before_stacks_move() {
  for (Lane& lane : lanes_) lane.sorter.copy_borrowed_stacks();
}

bool InOrder::finish() {
  for (Lane& lane : lanes_) lane.sorter.release_all();
  return std::ranges::none_of(lanes_, [](const Lane& lane) { return lane.sorter.misordered(); });
}

}  // namespace longpole::dotnet
