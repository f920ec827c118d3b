// What real stacks have shown at each place in the tree of awaits, and how long those awaits took. A slow
// await may be on a branch of its own, so only one that took about as long can stand for it.
#pragma once

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "model/stacks.h"

namespace longpole::dotnet {

class Sightings {
 public:
  // Further places, and further things at one place, are ignored.
  static constexpr std::size_t kMaxPlaces = 200'000;
  static constexpr std::size_t kMaxAtOnePlace = 64;

  struct Seen {
    std::vector<StackId> things;
    bool are_alike = false;  // If not, no await of that length was seen, and these are from all that were.
  };

  void add(std::uint64_t place, StackId thing, Nanos length) {
    if (places_.size() == kMaxPlaces && !places_.contains(place)) return;
    std::vector<Entry>& entries = places_[place];
    if (const auto known = std::ranges::find(entries, thing, &Entry::thing); known != entries.end()) {
      known->lengths |= bit_for(length);
    } else if (entries.size() < kMaxAtOnePlace) {
      entries.push_back({thing, bit_for(length)});
    }
  }

  [[nodiscard]] Seen at(std::uint64_t place, Nanos length) const {
    const auto entries = places_.find(place);
    if (entries == places_.end()) return {};
    const std::uint64_t bit = bit_for(length);
    const auto is_alike = [bit](const Entry& each) {
      return (each.lengths & (bit >> 1 | bit | bit << 1)) != 0;
    };
    Seen seen{.are_alike = std::ranges::any_of(entries->second, is_alike)};
    for (const Entry& entry : entries->second) {
      if (!seen.are_alike || is_alike(entry)) seen.things.push_back(entry.thing);
    }
    return seen;
  }

 private:
  struct Entry {
    StackId thing{};
    std::uint64_t lengths = 0;
  };

  // One for each doubling. All lengths under two milliseconds share the first.
  static std::uint64_t bit_for(Nanos length) {
    return std::bit_floor(static_cast<std::uint64_t>(std::max(length / kMillisecond, Nanos{1})));
  }

  boost::unordered_flat_map<std::uint64_t, std::vector<Entry>> places_;
};

}  // namespace longpole::dotnet
