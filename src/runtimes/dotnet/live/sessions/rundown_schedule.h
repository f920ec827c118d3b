// Says when a .NET process may be asked again to list its code. A rundown holds up its JIT compiler, for
// seconds in a huge process, so the wait is in proportion to what the last one cost.
#pragma once

#include <algorithm>

#include "base/time.h"

namespace longpole::dotnet {

class RundownSchedule {
 public:
  // For a caller that can do without names until it asks for them.
  void skip_early_ones() { rundowns_ = kEarlyRundowns; }

  [[nodiscard]] bool allows(Nanos now) const { return now >= next_; }

  // The first few may come sooner, because most unknown code turns up just after the attach.
  void on_rundown(Nanos ended, Nanos cost) {
    const bool is_early = ++rundowns_ <= kEarlyRundowns;
    next_ = ended + (is_early ? std::max(kSecond / 2, 10 * cost) : std::max(5 * kSecond, 100 * cost));
  }

 private:
  static constexpr int kEarlyRundowns = 3;

  int rundowns_ = 0;
  Nanos next_ = 0;
};

}  // namespace longpole::dotnet
