// A request's critical path: what it was really waiting for at each moment.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/kind.h"
#include "model/stacks.h"
#include "model/wait_on.h"

namespace longpole {

enum class Role : std::uint8_t { request, waited_for, caused_by };

// How the stack of running time is known. Other kinds of time record their own stack.
enum class Evidence : std::uint8_t {
  recorded,
  sampled,     // Caught in the act, by a CPU sample, a preemption or the collector.
  inferred,    // Caught in another computation of like length between the same two calls.
  next_event,  // A guess from what it did next.
};

std::string_view name_of(Role role);
std::string_view name_of(Evidence evidence);

// The state of one goroutine or task in a chain of who waited for whom.
struct Link {
  Role role = Role::request;
  Kind kind = Kind::other;
  Evidence evidence = Evidence::recorded;
  WaitOn wait_on = WaitOn::unknown;
  StackId stack{};
  StackId before{};  // For a guess wider than the next event's stack: that stack.
  TextId reason{};   // Why the world was stopped.

  bool operator==(const Link&) const = default;
  // Whether it waits for something that another has and must give back. A semaphore counts as a lock.
  [[nodiscard]] bool waits_for_holder() const {
    return wait_on == WaitOn::unknown ? kind == Kind::lock : traits_of(wait_on).has_holder;
  }
};

// Starts with the request's own state; never empty.
using Chain = std::span<const Link>;

// The last one that was waited for. Only a culprit can follow it.
const Link& last_waited_for(Chain chain);

inline Kind kind_of(Chain chain) {
  return last_waited_for(chain).kind;
}

struct Segment {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t first_link = 0;
  std::uint32_t link_count = 0;
  std::uint32_t slack = 0;  // Index into Path::slacks.
  ActorId actor{};          // The goroutine or thread of the last link waited for.

  [[nodiscard]] Nanos duration() const { return end - start; }
};

struct Path {
  std::vector<Segment> segments;  // In time order, tiling the request.
  std::vector<Link> links;
  // The most that the request can gain from all the segments that share an entry: a wait on a straggler
  // shrinks only until the runner-up is the last. Entry 0 is no limit.
  std::vector<Nanos> slacks;

  [[nodiscard]] Chain chain(const Segment& segment) const {
    return Chain(links).subspan(segment.first_link, segment.link_count);
  }

  [[nodiscard]] bool tiles(Nanos start, Nanos end) const;
};

}  // namespace longpole
