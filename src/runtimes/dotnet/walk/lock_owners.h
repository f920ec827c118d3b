// Who held each contended lock. The event that starts a wait names the owner, and a thread that stops
// waiting has become the owner.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time.h"

namespace longpole::dotnet {

class LockOwners {
 public:
  // At this many, all owners are forgotten, and the waits under way are blamed on their own call site.
  static constexpr std::size_t kMaxSightings = 200'000;

  struct Sighting {
    Nanos time = 0;
    ThreadId thread{};
  };

  void note(std::uint64_t lock, Sighting owner) {
    if (++count_ == kMaxSightings) clear();
    by_lock_[lock].push_back(owner);
  }

  void clear() {
    by_lock_.clear();
    count_ = 0;
  }

  // Oldest first.
  [[nodiscard]] std::span<const Sighting> before(std::uint64_t lock, Nanos time) const {
    const auto known = by_lock_.find(lock);
    if (known == by_lock_.end()) return {};
    return {known->second.begin(),
            std::ranges::partition_point(known->second, [time](Sighting each) { return each.time < time; })};
  }

 private:
  boost::unordered_flat_map<std::uint64_t, std::vector<Sighting>> by_lock_;
  std::size_t count_ = 0;
};

}  // namespace longpole::dotnet
