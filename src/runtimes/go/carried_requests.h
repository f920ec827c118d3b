// Takes the requests that are under way across the short gap between two captures.
//
// One may have ended unseen in the gap, and would then seem to hang for ever. So a request goes on only once
// its goroutine is seen in a handler again.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "runtimes/go/stack_traits.h"
#include "runtimes/go/traced_goroutine.h"

namespace longpole::go {

class CarriedRequests {
 public:
  using Goroutine = TracedGoroutine;

  [[nodiscard]] bool is_empty() const { return carried_.empty(); }

  // Forgets those of the last gap.
  void begin_gap(Nanos now);
  // Its open span has just been cut; its state had begun at `since`.
  void add(const Goroutine& goroutine, Nanos since);

  // For a goroutine's first status after the gap, once the timeline has had it.
  void resume(Goroutine& goroutine, Nanos now);
  // For one whose part in serving is still unknown, before the finder sees the step.
  void confirm(Goroutine& goroutine, HttpStep step);

  // kForever if none may go on.
  [[nodiscard]] Nanos earliest_start() const;

 private:
  struct Carried {
    HttpProgress http;
    SpanPosition last = kNoSpan;
    Kind kind = Kind::other;
    StackId stack{};
    Nanos since = 0;
  };

  [[nodiscard]] bool outlasts_gap(Nanos since) const;

  boost::unordered_flat_map<std::uint64_t, Carried> carried_;
  Nanos gap_start_ = 0;
  Nanos gap_end_ = kForever;
};

}  // namespace longpole::go
