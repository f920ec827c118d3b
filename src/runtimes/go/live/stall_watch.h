// Tells from a live trace when its service has stood still. A running service ends a generation every second.
#pragma once

#include <optional>
#include <utility>

#include "runtimes/connection.h"

namespace longpole::go {

class StallWatch {
 public:
  // Only time spent waiting for bytes counts, so that a stop of longpole itself is not taken for a stall.
  void waited_in_vain(Nanos time) {
    silence_ += time;
    if (silence_ >= kLongestIdleSilence) report({silence_, false});
  }

  // `covered` is the end of the last whole generation, or zero if there is none.
  void received(Nanos covered) {
    silence_ = 0;
    if (covered == covered_) return;
    if (covered_ != 0 && covered - covered_ >= Stall::kShortest + kSecond / 2)
      report({covered - covered_, true});
    covered_ = covered;
    is_reported_ = false;
  }

  // We hang up on a trace that is late, and a busy one is so before it has been silent for long.
  void hung_up_on_lag() {
    if (silence_ >= kShortestSilenceOfALag) report({silence_, false});
  }

  std::optional<Stall> take() { return std::exchange(stall_, std::nullopt); }

 private:
  // An idle server takes seconds to fill its write buffer.
  static constexpr Nanos kLongestIdleSilence = 7 * kSecond;
  static constexpr Nanos kShortestSilenceOfALag = 2 * kSecond;

  void report(Stall stall) {
    if (covered_ != 0 && !std::exchange(is_reported_, true)) stall_ = stall;
  }

  Nanos silence_ = 0;
  Nanos covered_ = 0;
  bool is_reported_ = false;
  std::optional<Stall> stall_;
};

}  // namespace longpole::go
