// How much time several recordings cover between them. Snapshots may overlap, or lie hours apart.
#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/time.h"

namespace longpole {

class RecordedTime {
 public:
  // Those with one `shift` are parts of one recording, as a rotated log's files are. Without a wall clock,
  // nothing says that they overlap.
  void begin_recording(Nanos shift, bool has_wall_clock) {
    if (!has_wall_clock) {
      earlier_ = total();
      spans_.clear();
    }
    shift_ = shift;
  }

  // In the first recording's time.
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

  [[nodiscard]] Nanos length_of(Nanos shift) const {
    const auto span = spans_.find(shift);
    return span == spans_.end() ? 0 : span->second.second - span->second.first;
  }

 private:
  using Span = std::pair<Nanos, Nanos>;

  std::map<Nanos, Span> spans_;
  Nanos shift_ = 0;
  Nanos earlier_ = 0;
};

}  // namespace longpole
