#include "paths/quota_rhythm.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace longpole {
namespace {

constexpr std::size_t kStallsRemembered = 24;
// By chance, four of six stalls fall this close together about once in a hundred times.
constexpr Nanos kBeatTolerance = 2 * kMillisecond;
constexpr std::size_t kFewestOnBeat = 4;
constexpr Nanos kBeatRemembered = kSecond;

Nanos periods_between(Nanos one, Nanos other) {
  return (std::abs(one - other) + kUsualQuotaPeriod / 2) / kUsualQuotaPeriod;
}

bool share_a_beat(Nanos one, Nanos other) {
  return std::abs(std::abs(one - other) - periods_between(one, other) * kUsualQuotaPeriod) <= kBeatTolerance;
}

}  // namespace

void QuotaRhythm::add_stall(Nanos end) {
  if (!ends_.empty() && ends_.back() == end) return;
  if (ends_.size() == kStallsRemembered) ends_.pop_front();
  ends_.push_back(end);
  std::size_t on_beat = 0;
  Nanos common_step = 0;
  for (const Nanos other : ends_) {
    if (!share_a_beat(end, other)) continue;
    ++on_beat;
    common_step = std::gcd(common_step, periods_between(end, other));
  }
  // Something that strikes once a second is on the beat too, but only ever on every tenth one.
  if (on_beat >= kFewestOnBeat && 5 * on_beat >= 3 * ends_.size() && common_step == 1) latest_beat_ = end;
}

bool QuotaRhythm::is_on_beat(Nanos time) const {
  return latest_beat_ && time - *latest_beat_ <= kBeatRemembered && share_a_beat(time, *latest_beat_);
}

}  // namespace longpole
