// Recognises a collection that an earlier, overlapping recording already had.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <deque>

#include "base/hash.h"
#include "model/memory.h"

namespace longpole {

class RepeatedCollections {
 public:
  void begin_recording() { in_earlier_recordings_ = {recent_.begin(), recent_.end()}; }

  // A collection is identified by its duration in nanoseconds and its heap size in bytes.
  bool is_repeat(const Collection& collection) {
    const std::uint64_t key = scramble(scramble(collection.duration) + collection.heap_bytes);
    if (collection.duration > 0 && in_earlier_recordings_.contains(key)) return true;
    if (recent_.size() == kRemembered) recent_.pop_front();
    recent_.push_back(key);
    return false;
  }

 private:
  static constexpr std::size_t kRemembered = 20'000;

  std::deque<std::uint64_t> recent_;
  boost::unordered_flat_set<std::uint64_t> in_earlier_recordings_;
};

}  // namespace longpole
