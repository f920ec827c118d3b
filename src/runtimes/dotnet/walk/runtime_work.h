// When each thread compiled code or looked for an exception's handler. Both happen in native code, so a
// sample shows only the method that set them off.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/wait_on.h"

namespace longpole::dotnet {

class RuntimeWork {
 public:
  // At this many stretches, all are forgotten, and their time is plain computation.
  static constexpr std::size_t kMaxStretches = 500'000;

  void begin(ThreadId thread, Nanos time, WaitOn work) {
    if (++count_ == kMaxStretches) *this = {};
    threads_[thread].open = {time, time, work};
  }

  void end(ThreadId thread, Nanos time, WaitOn work) {
    const auto known = threads_.find(thread);
    if (known == threads_.end() || known->second.open.work != work) return;
    known->second.done.push_back({known->second.open.from, time, work});
    known->second.open = {};
  }

  // The work that took a good part of this time. The rest of it is mostly part of the same: building the
  // code to compile, or the exception and its stack trace.
  [[nodiscard]] WaitOn during(ThreadId thread, Nanos from, Nanos until) const {
    const auto known = threads_.find(thread);
    if (known == threads_.end()) return WaitOn::unknown;
    const std::vector<Stretch>& done = known->second.done;
    Nanos compiling = 0;
    Nanos throwing = 0;
    for (auto each = std::ranges::upper_bound(done, from, {}, &Stretch::until);
         each != done.end() && each->from < until; ++each) {
      (each->work == WaitOn::jit ? compiling : throwing) +=
          std::min(until, each->until) - std::max(from, each->from);
    }
    if (4 * std::max(compiling, throwing) < until - from) return WaitOn::unknown;
    return compiling > throwing ? WaitOn::jit : WaitOn::exceptions;
  }

 private:
  struct Stretch {
    Nanos from = 0;
    Nanos until = 0;
    WaitOn work = WaitOn::unknown;
  };
  struct Thread {
    Stretch open;
    std::vector<Stretch> done;  // In time order.
  };

  boost::unordered_flat_map<ThreadId, Thread> threads_;
  std::size_t count_ = 0;
};

}  // namespace longpole::dotnet
