// How much time several recordings cover together. Snapshots may overlap, or lie hours apart.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/time.h"

namespace longpole {

class RecordedTime {
 public:
  using Span = std::pair<Nanos, Nanos>;

  // Returns the offset from this recording's times to the first recording's. Recordings with the same
  // start are parts of one, as the files of a rotated log are. A recording without a wall clock is assumed
  // not to overlap the others.
  Nanos begin_recording(std::optional<WallTime> start) {
    if (!std::exchange(has_begun_, true)) first_start_ = start;
    if (start && first_start_) return shift_ = static_cast<Nanos>(*start) - static_cast<Nanos>(*first_start_);
    earlier_ = total();
    spans_.clear();
    return shift_ = 0;
  }

  // Both times count from the first recording's start.
  void cover(Nanos from, Nanos until) {
    if (until < from) return;
    Span& span = spans_.try_emplace(shift_, from, until).first->second;
    span = {std::min(span.first, from), std::max(span.second, until)};
  }

  [[nodiscard]] Nanos total() const {
    std::vector<Span> spans;
    spans.reserve(spans_.size());
    for (const auto& each : spans_) spans.push_back(each.second);
    std::ranges::sort(spans);
    Nanos sum = earlier_;
    Nanos reached = -kForever;
    for (const auto& [from, until] : spans) {
      if (until > reached) sum += until - std::max(from, reached);
      reached = std::max(reached, until);
    }
    return sum;
  }

  // The time between recordings that none of them covers.
  [[nodiscard]] Nanos gaps() const {
    if (spans_.empty()) return 0;
    Span whole = spans_.begin()->second;
    for (const auto& [shift, span] : spans_)
      whole = {std::min(whole.first, span.first), std::max(whole.second, span.second)};
    return whole.second - whole.first - (total() - earlier_);
  }

  [[nodiscard]] Span span_of(Nanos shift) const {
    const auto span = spans_.find(shift);
    return span == spans_.end() ? Span() : span->second;
  }

 private:
  std::map<Nanos, Span> spans_;
  bool has_begun_ = false;
  std::optional<WallTime> first_start_;
  Nanos shift_ = 0;
  Nanos earlier_ = 0;
};

}  // namespace longpole
