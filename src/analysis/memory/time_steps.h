// Sums over any length of time, in fixed memory. Times may come in any order.
#pragma once

#include <map>
#include <utility>

#include "base/time.h"

namespace longpole {

// `Step` must have merge(const Step&).
template <class Step>
class TimeSteps {
 public:
  // When the times span more steps than this, the steps double in length.
  explicit TimeSteps(Nanos max_steps) : max_steps_(max_steps) {}

  Step& at(Nanos time) {
    while (!fits(number_at(time))) {
      length_ *= 2;
      for (const auto& [number, step] : std::exchange(steps_, {})) steps_[divide_down(number, 2)].merge(step);
    }
    return steps_[number_at(time)];
  }

  [[nodiscard]] Nanos length() const { return length_; }
  [[nodiscard]] Nanos number_at(Nanos time) const { return divide_down(time, length_); }
  // Keyed by step number. Steps in which nothing happened are left out.
  [[nodiscard]] const std::map<Nanos, Step>& all() const { return steps_; }

 private:
  static Nanos divide_down(Nanos value, Nanos by) { return value / by - (value % by < 0 ? 1 : 0); }

  [[nodiscard]] bool fits(Nanos number) const {
    return steps_.empty() ||
           (number - steps_.begin()->first < max_steps_ && steps_.rbegin()->first - number < max_steps_);
  }

  Nanos max_steps_;
  Nanos length_ = kSecond / 64;
  std::map<Nanos, Step> steps_;
};

}  // namespace longpole
