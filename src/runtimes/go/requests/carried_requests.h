// Carries the requests that are under way across the short gap between two captures.
//
// A request may have ended unseen in the gap, and another may have begun on its connection. So it continues
// only if a goroutine with the same lifetime is still alive: for HTTP/2 and gRPC its own, and for HTTP/1 the
// one that watches for the client's hang-up.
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
  // The goroutine's open span has just been cut; its state began at `since`.
  void add(const Goroutine& goroutine, Nanos since);

  // For the first generation after the gap, which starts at `now`. Throws Damage.
  void end_gap(const go_trace::Generation& generation, Nanos now);
  // Call it at a goroutine's first status in that generation, after the SpanRecorder has seen that status.
  void resume(Goroutine& goroutine);
  // Call it after that generation, or after a break.
  void clear();

  // kForever if no request is carried.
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
