// Takes the requests that are under way across the short gap between two captures.
//
// One may have ended unseen in the gap, and another may have begun on its connection. So a request goes on
// only if a goroutine that lasts just as long as it does is still alive: for HTTP/2 and gRPC its own, and for
// HTTP/1 the one that watches for the client's hang-up.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>

#include "model/stacks.h"
#include "runtimes/go/walk/traced_goroutine.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

class CarriedRequests {
 public:
  using Goroutine = TracedGoroutine;

  explicit CarriedRequests(const StackTable& stacks) : stacks_(stacks) {}

  [[nodiscard]] bool is_empty() const { return carried_.empty(); }

  void begin_gap(Nanos now);
  // Its open span has just been cut; its state had begun at `since`.
  void add(const Goroutine& goroutine, Nanos since);

  // For the first generation after the gap, which starts at `now`. Throws Damage.
  void end_gap(const go_trace::Generation& generation, Nanos now);
  // For a goroutine's first status in that generation, once the timeline has had it.
  void resume(Goroutine& goroutine);
  // Comes after that generation, or a break.
  void clear();

  // kForever if none may go on.
  [[nodiscard]] Nanos earliest_start() const;

 private:
  struct Carried {
    HttpProgress http;
    GoroutineId witness{};  // The goroutine whose life proves that the request goes on.
    SpanPosition last = kNoSpan;
    Kind kind = Kind::other;
    StackId stack{};
    Nanos since = 0;
  };

  [[nodiscard]] GoroutineId witness_for(const Goroutine& goroutine) const;

  const StackTable& stacks_;
  boost::unordered_flat_map<GoroutineId, Carried> carried_;
  boost::unordered_flat_set<GoroutineId> survivors_;
  Nanos gap_start_ = 0;
  Nanos gap_length_ = 0;
};

}  // namespace longpole::go
