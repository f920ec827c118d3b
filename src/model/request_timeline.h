// Everything that took part in one request, on its critical path or beside it, for drawing as a timeline.
#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"
#include "model/overlay.h"
#include "model/path.h"

namespace longpole {

struct RequestTimeline {
  static constexpr std::size_t kMaxActors = 40;

  // A stretch of one actor in one state.
  struct Interval {
    Nanos start = 0;
    Nanos end = 0;
    StackId stack{};
    Kind kind = Kind::other;
    bool awaits_other = false;  // It lasts until another goroutine or task ends it.
    WaitOn wait_on = WaitOn::unknown;
  };

  enum class Part : std::uint8_t {
    request,
    child,     // Started by the request, or by one of its children.
    outsider,  // Waited for: a lock's holder, a worker, a connection's reader.
    others,    // One row for all other actors on the critical path. It has no intervals.
    callee     // A request that serves its parent's call, or what that request waits for.
  };

  // A goroutine, or one call of an async method.
  struct Actor {
    Part part = Part::request;
    GoroutineId goroutine{};
    std::uint32_t parent = 0;  // For a child or a callee, its parent's index, which is lower than its own.
    std::vector<Interval> intervals;  // In time order.
    ServiceId service{};
    TextId endpoint{};  // For the callee's request.
  };

  struct Arrow {
    enum class Type : std::uint8_t { started, woke };

    Type type = Type::woke;
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    Nanos time = 0;
  };

  std::vector<Actor> actors;          // The first is the request's own.
  std::vector<std::uint32_t> places;  // The actor for each segment of the request's path.
  std::vector<Arrow> arrows;
  std::vector<Overlay> pauses;  // The host's stops too.
  std::uint64_t actors_left_out = 0;
  bool is_simplified = false;          // Brief intervals were merged, or some left out.
  std::uint64_t records_searched = 0;  // Measures the work that gathering the timeline took.
};

}  // namespace longpole
