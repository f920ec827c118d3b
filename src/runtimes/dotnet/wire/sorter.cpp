#include "runtimes/dotnet/wire/sorter.h"

#include <algorithm>
#include <cstring>
#include <tuple>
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
  misordered_ = misordered_ || event.ticks < forced_through_;
  const auto index = static_cast<std::uint32_t>(held_.events.size());
  if (runs_.empty() || runs_.back().end != index || event.ticks < held_.events.back().event.ticks) {
    runs_.push_back({event.ticks, index, index});
  }
  ++runs_.back().end;
  held_.add(event);
  if (held_.events.size() * sizeof(Held) + held_.words.size() * sizeof(std::uint64_t) <= max_bytes_) return;
  if (4 * released_ < held_.events.size()) release_older_half();
  compact();
}

void Sorter::release_through(Ticks ticks) {
  const auto is_later = [](const Run& a, const Run& b) {
    return std::tie(a.ticks, a.next) > std::tie(b.ticks, b.next);
  };
  std::ranges::make_heap(runs_, is_later);
  while (!runs_.empty() && runs_.front().ticks <= ticks) {
    std::ranges::pop_heap(runs_, is_later);
    Run& run = runs_.back();
    do {
      on_event_(held_.view(held_.events[run.next]));
      ++released_;
      if (++run.next < run.end) run.ticks = held_.events[run.next].event.ticks;
    } while (run.next < run.end && run.ticks <= ticks && !is_later(run, runs_.front()));
    if (run.next == run.end) {
      runs_.pop_back();
    } else {
      std::ranges::push_heap(runs_, is_later);
    }
  }
  std::ranges::sort(runs_, {}, &Run::next);
  if (4 * released_ >= 3 * held_.events.size()) compact();
}

void Sorter::release_all() {
  release_through(std::numeric_limits<Ticks>::max());
}

void Sorter::release_older_half() {
  std::vector<Ticks> times;
  for (const Run& run : runs_) {
    for (std::uint32_t index = run.next; index < run.end; ++index)
      times.push_back(held_.events[index].event.ticks);
  }
  const auto middle = times.begin() + static_cast<std::ptrdiff_t>((times.size() - 1) / 2);
  std::ranges::nth_element(times, middle);
  forced_through_ = *middle;
  release_through(forced_through_);
}

void Sorter::compact() {
  for (Run& run : runs_) {
    const auto first = static_cast<std::uint32_t>(spare_.events.size());
    for (std::uint32_t index = run.next; index < run.end; ++index)
      spare_.add(held_.view(held_.events[index]));
    run = {run.ticks, first, static_cast<std::uint32_t>(spare_.events.size())};
  }
  held_.events.clear();
  held_.words.clear();
  std::swap(held_, spare_);
  released_ = 0;
}

}  // namespace longpole::nettrace
