// Picks the part of a connection's ring to read for the metrics, before the ring discards it.
#pragma once

#include <algorithm>

#include "recording/ring/ring.h"

namespace longpole {

class ReviewSchedule {
 public:
  // The end of what has been reviewed, in the connection's time.
  [[nodiscard]] Nanos reviewed_until() const { return until_; }

  // A ring that is short, or has only begun to fill, is read more often.
  [[nodiscard]] bool is_due(const Pieces& ring) const {
    if (ring.empty()) return false;
    const Nanos held = ring.back()->until - ring.front()->from;
    return ring.back()->until - until_ >= std::clamp(held / 2, kShortestInterval, kLongestInterval);
  }

  // How far back the next review must reach, to cover a request that began at `earliest_start`.
  [[nodiscard]] Nanos needed_from(Nanos earliest_start) const {
    return std::min(earliest_start, until_ - kLeastOverlap);
  }

  // Cuts `pieces` down to the new ones, plus the earlier ones that a request from `earliest_start` needs.
  // Returns how much recorded time the ring discarded before it could be reviewed.
  Nanos choose(Pieces& pieces, Nanos earliest_start) {
    const Nanos missed = std::max<Nanos>(0, pieces.front()->from - until_);
    const Nanos from = needed_from(earliest_start);
    until_ = pieces.back()->until;
    std::erase_if(pieces, [from](const auto& piece) { return piece->until < from; });
    return missed;
  }

 private:
  static constexpr Nanos kShortestInterval = kSecond / 2;
  static constexpr Nanos kLongestInterval = 10 * kSecond;
  // Reviews overlap by this much, to catch a collection that was in progress when the last one ended.
  static constexpr Nanos kLeastOverlap = kSecond;

  Nanos until_ = 0;
};

}  // namespace longpole
