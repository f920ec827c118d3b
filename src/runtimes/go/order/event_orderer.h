// Merges the threads of each generation into one order, and says which goroutines each event concerns.
//
// A thread's events are in order already. Across threads the earliest event goes first, unless the
// scheduler's state says that it cannot have happened yet; then the next earliest is tried.
//
// That is about half of any pass's work, and needs nothing from the other half. So for a large generation it
// runs ahead on a second core. The runs are the same either way.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "runtimes/go/order/run_relay.h"
#include "runtimes/go/order/trace_clock.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

class EventOrderer {
 public:
  explicit EventOrderer(bool with_details);
  EventOrderer(const EventOrderer&) = delete;
  EventOrderer& operator=(const EventOrderer&) = delete;
  ~EventOrderer();

  // Returns the ticks of the first event, if there is one. Throws Damage.
  std::optional<std::uint64_t> begin(const go_trace::Generation& generation);
  // Passes on each run of that generation, on this thread.
  void for_each_run(const TickScale& scale, const std::function<void(const EventRun&)>& consume);
  // No state carries over to the next generation.
  void restart();

 private:
  class Merger;

  std::unique_ptr<Merger> merger_;
  RunRelay relay_;
  bool is_large_ = false;
};

}  // namespace longpole::go
