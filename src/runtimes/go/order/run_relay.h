// Hands runs of events from the code that fills them to the code that reads them.
#pragma once

#include <functional>
#include <vector>

#include "runtimes/go/order/event_run.h"

namespace longpole::go {

class RunRelay {
 public:
  using Fill = std::function<void(EventRun&)>;
  using Consume = std::function<void(const EventRun&)>;

  // Both methods return after the last run. `fill` must not throw. If `consume` throws, `fill` has ended
  // before the exception leaves.
  void in_turn(const Fill& fill, const Consume& consume);
  // `fill` runs on a thread of its own, where there is a core for one.
  void in_parallel(const Fill& fill, const Consume& consume);

 private:
  std::vector<EventRun> runs_;
};

}  // namespace longpole::go
