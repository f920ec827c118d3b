// Notices when a process uses half a core more than usual, which one thread that computes is enough for.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/time.h"

namespace longpole::dotnet {

class CpuSurges {
 public:
  static constexpr Nanos kPeriod = 40 * kMillisecond;

  // It answers at most once in a period, and is false in between. Only then does it read the process's total.
  bool is_surging(Nanos now, const auto& read_cpu_time) {
    constexpr double kSurge = 0.5;
    constexpr double kUsualOver = 5 * kSecond;
    const auto elapsed = static_cast<double>(now - checked_at_);
    if (elapsed < kPeriod) return false;
    checked_at_ = now;
    const Nanos cpu_time = read_cpu_time();
    const std::optional<Nanos> before = std::exchange(cpu_time_, cpu_time);
    if (!before) return false;
    const double cores = static_cast<double>(cpu_time - *before) / elapsed;
    watched_ = std::min(watched_ + elapsed, kUsualOver);
    const bool is_above = cores > usual_ + kSurge;
    usual_ = std::lerp(usual_, cores, std::min(1.0, elapsed / watched_));
    return is_above;
  }

 private:
  Nanos checked_at_ = 0;
  std::optional<Nanos> cpu_time_;
  double watched_ = 0;
  double usual_ = 0;
};

}  // namespace longpole::dotnet
