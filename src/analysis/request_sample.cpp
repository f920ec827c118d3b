#include "analysis/request_sample.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "base/hash.h"

namespace longpole {

bool RequestSample::offer(Nanos duration) {
  if (++offered_ == kKeepAllUpTo) set_room(std::min(room_, kUsualRoom));
  Stratum& stratum = stratum_for(duration);
  ++stratum.offered;
  return is_drawn(stratum) || is_among_slowest(duration);
}

void RequestSample::keep(RequestSummary summary) {
  if (is_among_slowest(summary.duration)) {
    slowest_.insert(
        std::ranges::upper_bound(slowest_, summary.duration, std::greater{}, &RequestSummary::duration),
        summary);
    if (slowest_.size() > kSlowest) slowest_.pop_back();
  }
  Stratum& stratum = stratum_for(summary.duration);
  if (!is_drawn(stratum)) return;
  bytes_ += summary.bytes();
  stratum.kept.push_back({scramble(offered_), std::move(summary)});
  std::ranges::push_heap(stratum.kept, {}, &Drawn::draw);
  trim(stratum);
}

bool RequestSample::shrink() {
  if (room_ == 1) return false;
  set_room(room_ / 2);
  return true;
}

std::vector<WeightedRequest> RequestSample::weighted() const {
  std::vector<WeightedRequest> requests;
  for (const Stratum& stratum : strata_) {
    for (const Drawn& drawn : stratum.kept) {
      requests.push_back(
          {&drawn.summary, static_cast<double>(stratum.offered) / static_cast<double>(stratum.kept.size())});
    }
  }
  return requests;
}

RequestSample::Stratum& RequestSample::stratum_for(Nanos duration) {
  const auto microseconds = static_cast<std::uint64_t>(duration / kMicrosecond) + 4;
  const auto shift = static_cast<std::size_t>(std::bit_width(microseconds)) - 3;
  const std::size_t index = 4 * shift + (microseconds >> shift) - 4;
  if (index >= strata_.size()) strata_.resize(index + 1);
  return strata_[index];
}

bool RequestSample::is_drawn(const Stratum& stratum) const {
  return stratum.kept.size() < room_ || scramble(offered_) < stratum.kept.front().draw;
}

bool RequestSample::is_among_slowest(Nanos duration) const {
  return slowest_.size() < kSlowest || duration > slowest_.back().duration;
}

void RequestSample::set_room(std::size_t room) {
  room_ = room;
  for (Stratum& stratum : strata_) {
    trim(stratum);
    stratum.kept.shrink_to_fit();
  }
}

void RequestSample::trim(Stratum& stratum) {
  while (stratum.kept.size() > room_) {
    std::ranges::pop_heap(stratum.kept, {}, &Drawn::draw);
    bytes_ -= stratum.kept.back().summary.bytes();
    stratum.kept.pop_back();
  }
}

}  // namespace longpole
