// When a timeout ends Task.WhenAny or WaitAsync, the task that lost the race has not ended, so no event leads
// to it. It is found among the request's awaits that are still pending.
#pragma once

#include <span>
#include <vector>

#include "runtimes/dotnet/walk/history.h"

namespace longpole::dotnet {

class HungChildFinder {
 public:
  explicit HungChildFinder(History& history) : history_(history) {}

  // If a timeout ended this await and its child is found, the await_begin is given that child's.
  // `awaits` holds the request's await_begins, oldest first.
  void on_resumed(const Step& await_end, std::span<const StepId> awaits);

 private:
  [[nodiscard]] StepId child_of(StepId waiter, std::span<const StepId> awaits);

  History& history_;
  // By stack, twice: whether such an await has been ended by anything but a timer, as Task.Delay is not.
  std::vector<bool> has_other_ends_;
};

}  // namespace longpole::dotnet
