#include "analysis/latency/request_range.h"

#include <algorithm>

namespace longpole {

void RequestRange::set_wall_start(std::optional<WallTime> start) {
  const Nanos shift = recorded_.begin_recording(start);
  const auto place = [&](const std::optional<Moment>& moment, Nanos if_absent) {
    return offset_or(moment, start, if_absent) - (moment && !moment->is_wall_time ? shift : 0);
  };
  from_ = place(since_, -kForever);
  to_ = place(until_, kForever);
  next().set_wall_start(start);
}

bool RequestRange::overlaps(const Request& request) {
  const bool is_inside = request.end >= from_ && request.start <= to_;
  (is_inside ? has_passed_on_ : has_left_out_) = true;
  return is_inside;
}

void RequestRange::end_stretch(Nanos from, Nanos until) {
  next().end_stretch(std::clamp(from_, from, std::max(from, until)), until);
}

}  // namespace longpole
