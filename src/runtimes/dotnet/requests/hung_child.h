// When a timeout ends Task.WhenAny or WaitAsync, the task that lost the race has not ended, so no event leads
// to it. It is found among the request's awaits that are still pending.
#pragma once

#include <span>
#include <vector>

#include "runtimes/dotnet/walk/history.h"

namespace longpole::dotnet {

// A call that has to wait returns through its callers, which all await in a row. Returns the step
// before that run of awaits.
StepId start_of_run(const StepLog& steps, StepId id);

class HungChildFinder {
 public:
  explicit HungChildFinder(History& history) : history_(history) {}

  // If a timeout ended this await and the hung child is found, the await_begin's `detail` is set to the
  // child's await_begin. `awaits` holds the request's await_begins, oldest first.
  void on_resumed(const Step& await_end, std::span<const StepId> awaits);

  // The same, for an await that is known to be a race which a timer won.
  void on_timed_out(StepId waiter, std::span<const StepId> awaits);

 private:
  [[nodiscard]] StepId child_of(StepId waiter, std::span<const StepId> awaits);

  History& history_;
  // Whether an await at this stack has ever been ended by something other than a timer, which Task.Delay
  // never is. Each stack has two entries: for awaits that set a timer, and for the rest.
  std::vector<bool> has_other_ends_;
};

}  // namespace longpole::dotnet
