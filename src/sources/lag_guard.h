// Says when to hang up on a Go service, which keeps in memory all the trace that its reader has not taken.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/time.h"

namespace longpole {

class LagGuard {
 public:
  static constexpr Nanos kMaxLag = 5 * kSecond;
  // An idle server takes seconds to fill its write buffer, and has no backlog meanwhile.
  static constexpr Nanos kMaxIdleLag = 15 * kSecond;

  // `elapsed` is our time since the stream began; `covered` is the target's time in the `bytes` so far.
  bool is_behind(Nanos elapsed, Nanos covered, std::uint64_t bytes) {
    if (elapsed - newer_.time >= kRateWindow) {
      older_ = newer_;
      newer_ = {elapsed, bytes};
      forgiven_ += (newer_.time - older_.time) / kSlowestDrift;
    }
    forgiven_ = std::min(forgiven_, elapsed - covered);  // A clock may also run ahead of ours.
    const Nanos lag = elapsed - covered - forgiven_;
    const double seconds = static_cast<double>(elapsed - older_.time) / kSecond;
    const bool is_idle = static_cast<double>(bytes - older_.bytes) < kIdleBytesPerSecond * seconds;
    return lag > (is_idle ? kMaxIdleLag : kMaxLag);
  }

 private:
  static constexpr double kIdleBytesPerSecond = 8000;
  static constexpr Nanos kRateWindow = 30 * kSecond;
  // Over days, two hosts' clocks part by seconds. Lag that grows by under one part in this many is that.
  static constexpr Nanos kSlowestDrift = 5000;

  struct Mark {
    Nanos time = 0;
    std::uint64_t bytes = 0;
  };

  Mark older_;
  Mark newer_;
  Nanos forgiven_ = 0;
};

}  // namespace longpole
