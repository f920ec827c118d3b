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

  // `longest` is the length of the longest generation that these bytes completed, or zero if they completed
  // none.
  void received(Nanos longest) {
    silence_ = 0;
    if (longest == 0) return;
    if (longest >= Stall::kShortest + kSecond / 2) report({longest, true});
    has_generation_ = true;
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
    if (has_generation_ && !std::exchange(is_reported_, true)) stall_ = stall;
  }

  Nanos silence_ = 0;
  bool has_generation_ = false;
  bool is_reported_ = false;
  std::optional<Stall> stall_;
};

}  // namespace longpole::go
