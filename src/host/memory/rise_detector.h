// Says when some memory starts to rise fast, so that evidence can be taken while it does.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>

#include "base/time.h"

namespace longpole {

class RiseDetector {
 public:
  // Whether `bytes` is well above all but the last second of the recent past. Times never go back.
  bool is_rising(Nanos now, std::uint64_t bytes) {
    while (recent_.size() > 1 && recent_[1].first <= now - kRemembered) recent_.pop_front();
    std::uint64_t before = recent_.empty() ? bytes : recent_.front().second;
    for (const auto& [time, size] : recent_) before = time <= now - kSecond ? std::max(before, size) : before;
    if (recent_.empty() || now - recent_.back().first >= kClosest) recent_.emplace_back(now, bytes);
    return bytes > before + std::clamp(before / 8, kLeastRise, kMostRise);
  }

 private:
  static constexpr Nanos kRemembered = 3 * kSecond;
  static constexpr Nanos kClosest = 50 * kMillisecond;
  static constexpr std::uint64_t kLeastRise = 24'000'000;
  static constexpr std::uint64_t kMostRise = 100'000'000;

  std::deque<std::pair<Nanos, std::uint64_t>> recent_;
};

}  // namespace longpole
