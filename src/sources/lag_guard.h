// Says when to hang up on a Go service, which keeps in memory all the trace that its reader has not taken.
#pragma once

#include <cstdint>

#include "base/time.h"

namespace longpole {

class LagGuard {
 public:
  static constexpr Nanos kMaxLag = 5 * kSecond;
  // An idle server takes seconds to fill its write buffer, and has no backlog meanwhile.
  static constexpr Nanos kMaxIdleLag = 15 * kSecond;
  static constexpr double kIdleBytesPerSecond = 8000;

  // `elapsed` is our time since the stream began; `covered` is the target's time in the `bytes` so far.
  static bool is_behind(Nanos elapsed, Nanos covered, std::uint64_t bytes) {
    const Nanos lag = elapsed - covered;
    if (lag <= kMaxLag) return false;
    const bool is_idle =
        static_cast<double>(bytes) < kIdleBytesPerSecond * static_cast<double>(elapsed) / kSecond;
    return !is_idle || lag > kMaxIdleLag;
  }
};

}  // namespace longpole
