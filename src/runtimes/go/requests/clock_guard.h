// Says which requests were under way while the trace's clock went back, and so have no true duration.
#pragma once

#include "base/time.h"
#include "base/warnings.h"
#include "runtimes/go/order/trace_clock.h"

namespace longpole::go {

class ClockGuard {
 public:
  explicit ClockGuard(Warnings& warnings) : warnings_(warnings) {}

  void begin_generation(const TraceClock& clock) {
    clock_ = &clock;
    if (clock.stepped_back()) distrust();
  }

  // Whether a request that began at `start` and ends now has an untrustworthy duration.
  bool spoils(Nanos start) {
    is_catching_up_ = clock_->is_frozen() || (is_catching_up_ && clock_->is_behind());
    if (is_catching_up_) distrust();
    return start < trusted_from_;
  }

 private:
  void distrust() {
    trusted_from_ = clock_->now() + 1;
    warnings_.add_once(Warning::clock_stepped_back);
  }

  Warnings& warnings_;
  const TraceClock* clock_ = nullptr;
  Nanos trusted_from_ = 0;
  bool is_catching_up_ = false;
};

}  // namespace longpole::go
