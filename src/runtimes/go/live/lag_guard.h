// Says when to hang up on a Go service, which keeps in memory all the trace that its reader has not taken.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/time.h"

namespace longpole::go {

class LagGuard {
 public:
  static constexpr Nanos kMaxLag = 5 * kSecond;
  // An idle server takes seconds to fill its write buffer, and has no backlog meanwhile.
  static constexpr Nanos kMaxIdleLag = 15 * kSecond;

  // `elapsed` is our time since the stream began; `covered` is the target's time in the `bytes` so far.
  bool is_behind(Nanos elapsed, Nanos covered, std::uint64_t bytes) {
    if (elapsed - forgiven_until_ >= kDriftWindow)
      forgiven_ += (elapsed - std::exchange(forgiven_until_, elapsed)) / kSlowestDrift;
    forgiven_ = std::min(forgiven_, elapsed - covered);  // A clock may also run ahead of ours.
    const Nanos lag = elapsed - covered - forgiven_;
    return lag > (is_thin(covered, bytes) ? kMaxIdleLag : kMaxLag);
  }

 private:
  // Below this rate a trace is thin, and the longer wait costs the service under 4 MB.
  static constexpr double kThinBytesPerSecond = 250'000;
  static constexpr Nanos kDriftWindow = 30 * kSecond;
  // Over days, two hosts' clocks drift apart by seconds. Lag that grows by less than one part in this
  // many is put down to drift.
  static constexpr Nanos kSlowestDrift = 5000;

  // The rate is taken over the latest seconds, since traffic may stop at any moment. It uses the target's
  // clock, since a slow link makes any trace arrive slowly.
  bool is_thin(Nanos covered, std::uint64_t bytes) {
    const Nanos stretch = covered - marked_at_;
    const double rate = static_cast<double>(bytes - marked_bytes_) / in_seconds(std::max(stretch, kSecond));
    if (stretch >= kSecond) {
      marked_at_ = covered;
      marked_bytes_ = bytes;
      last_rate_ = rate;
    }
    return std::max(rate, last_rate_) < kThinBytesPerSecond;
  }

  Nanos marked_at_ = 0;
  std::uint64_t marked_bytes_ = 0;
  double last_rate_ = 0;
  Nanos forgiven_ = 0;
  Nanos forgiven_until_ = 0;
};

}  // namespace longpole::go
