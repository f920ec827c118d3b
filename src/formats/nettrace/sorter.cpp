#include "formats/nettrace/sorter.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace longpole::nettrace {

void Sorter::Batch::add(const Event& event) {
  Held& held = events.emplace_back(Held{event, static_cast<std::uint32_t>(words.size()),
                                        static_cast<std::uint32_t>(event.stack.size()),
                                        static_cast<std::uint32_t>(event.payload.size())});
  held.event.stack = {};
  held.event.payload = {};
  words.insert(words.end(), event.stack.begin(), event.stack.end());
  if (event.payload.empty()) return;
  const std::size_t payload_at = words.size();
  words.resize(payload_at + (event.payload.size() + 7) / 8);
  std::memcpy(&words[payload_at], event.payload.data(), event.payload.size());
}

Event Sorter::Batch::view(const Held& held) const {
  Event event = held.event;
  const std::uint64_t* first = words.data() + held.first_word;
  event.stack = {first, held.frames};
  event.payload = {reinterpret_cast<const std::uint8_t*>(first + held.frames), held.payload_size};
  return event;
}

void Sorter::add(const Event& event) {
  if (held_.events.empty() || event.ticks < oldest_) oldest_ = event.ticks;
  misordered_ = misordered_ || event.ticks < forced_through_;
  held_.add(event);
  if (held_.events.size() * sizeof(Held) + held_.words.size() * sizeof(std::uint64_t) > max_bytes_) {
    sort();
    const std::size_t half = (held_.events.size() + 1) / 2;
    forced_through_ = held_.events[half - 1].event.ticks;
    release_first(half);
  }
}

void Sorter::release_through(Ticks ticks) {
  if (held_.events.empty() || ticks < oldest_) return;
  sort();
  const auto kept = std::ranges::partition_point(
      held_.events, [ticks](const Held& held) { return held.event.ticks <= ticks; });
  release_first(kept - held_.events.begin());
}

void Sorter::release_all() {
  sort();
  release_first(held_.events.size());
}

void Sorter::sort() {
  const auto by_time = [](const Held& a, const Held& b) { return a.event.ticks < b.event.ticks; };
  if (!std::ranges::is_sorted(held_.events, by_time)) std::ranges::stable_sort(held_.events, by_time);
}

void Sorter::release_first(std::size_t count) {
  const std::span events(held_.events);
  for (const Held& held : events.first(count)) on_event_(held_.view(held));
  for (const Held& held : events.subspan(count)) spare_.add(held_.view(held));
  held_.events.clear();
  held_.words.clear();
  std::swap(held_, spare_);
  if (!held_.events.empty()) oldest_ = held_.events.front().event.ticks;
}

}  // namespace longpole::nettrace
