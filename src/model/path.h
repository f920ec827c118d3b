// A request's critical path: what it was really waiting for at each moment.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/kind.h"
#include "model/stacks.h"
#include "model/wait_on.h"

namespace longpole {

// A `called` link is the request that serves the call of the link before it, in another service.
enum class Role : std::uint8_t { request, waited_for, caused_by, called };

// How the stack of running time is known. Other kinds of time record their own stack.
enum class Evidence : std::uint8_t {
  recorded,
  sampled,     // Seen directly, by a CPU sample, a preemption or the collector.
  inferred,    // Taken from a sampled computation of similar length between the same two calls.
  next_event,  // Guessed from the next call into the runtime.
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
  StackId before{};  // The next event's stack, if `stack` is a guess at one of its callers.
  // For a pause, why the world was stopped. For preemption, the command that had the CPUs. For a call, its
  // SQL, or its host and path.
  TextId detail{};

  StackId release{};  // In a chain's last link: where the last holder on the way gave back what it held.
  bool is_for_shared_worker = false;  // It waits for a goroutine or task that serves others too.
  // These two are for a wait that has not ended, so that no event shows who ends it.
  bool is_presumed = false;   // The link before it probably waits for this one.
  bool closes_cycle = false;  // This link and the one before it wait for each other.

  // For a `called` link: it is in doubt which request served the call, but each that may have was in this
  // state.
  bool is_of_several = false;
  ServiceId service{};  // For time in transit, it is the callee.
  // Set on the link after a call that was traced to another service. For a `called` link it is the endpoint.
  // Otherwise it is that service's label, and the time is in transit, or in a request that is not known.
  TextId callee{};

  // Paths have millions of links to compare, and field by field that is several times as slow.
  bool operator==(const Link& other) const {
    static_assert(std::has_unique_object_representations_v<Link>);
    return std::memcmp(this, &other, sizeof(Link)) == 0;
  }
  [[nodiscard]] bool has_call() const {
    return detail != TextId::none && !traits_of(wait_on).call_type.empty();
  }
  [[nodiscard]] bool is_hop() const { return callee != TextId::none; }
  [[nodiscard]] bool calls_service() const {
    return wait_on == WaitOn::http_response || wait_on == WaitOn::rpc;
  }
  // Whether it waits for something that another has and must give back. A semaphore counts as a lock.
  [[nodiscard]] bool waits_for_holder() const {
    return wait_on == WaitOn::unknown ? kind == Kind::lock : !traits_of(wait_on).held.empty();
  }
};

// Whether healthy code can stay in this state for as long as it likes, as a long poll or an idle worker does.
bool awaits_event(const Link& link, const StackTable& stacks);

// Starts with the request's own state; never empty.
using Chain = std::span<const Link>;

// The last link that is not a culprit (Role::caused_by). Only a culprit can follow it.
const Link& last_waited_for(Chain chain);

// The links that are in the same service as the last one, from that service's request on.
Chain last_leg(Chain chain);
// The links up to the first call that was traced to another service; all of them if there is none.
Chain first_leg(Chain chain);
// The links in the service that is this many calls away. Empty if the chain does not go that far. Time in
// transit belongs to the caller's leg.
Chain leg_at(Chain chain, std::size_t depth);

inline Kind kind_of(Chain chain) {
  return last_waited_for(chain).kind;
}

struct Segment {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t first_link = 0;
  std::uint32_t link_count = 0;
  std::uint32_t slack = 0;  // Index into Path::slacks.
  std::uint32_t calls = 0;  // How many outgoing calls or other waits of the user's are counted here.
  ActorId actor{};          // The goroutine or thread of the last link waited for.

  [[nodiscard]] Nanos duration() const { return end - start; }
};

// An HTTP or gRPC call to another service. It may have begun before the path that waits for it did.
struct OutgoingCall {
  Nanos began = 0;  // The same in every path that has this call.
  Nanos ended = 0;
  // The callee's request lies between these two, which leave out what the caller did around it.
  Nanos sent = began;
  Nanos answered = began;
  StackId stack{};
  TextId text{};  // Its host and path, where the trace has them.
};

struct Path {
  std::vector<Segment> segments;  // In time order, tiling the request.
  std::vector<Link> links;        // Segments with the same chain may share its links.
  // Each entry is the most that the request can gain from all the segments that share it: a wait for the
  // slowest child shrinks only until the second-slowest finishes. Entry 0 means no limit.
  std::vector<Nanos> slacks;
  std::vector<OutgoingCall> calls;  // In the order in which they ended.
  std::size_t stretches = 0;        // What the walk cost: its segments, before like neighbours were joined.

  [[nodiscard]] Chain chain(const Segment& segment) const {
    return Chain(links).subspan(segment.first_link, segment.link_count);
  }

  [[nodiscard]] bool tiles(Nanos start, Nanos end) const;

  // The link of the segment's chain that waits for another service's answer. Null unless the segment is such
  // a wait, and its time is spent on the network.
  [[nodiscard]] const Link* link_awaiting_answer(const Segment& segment) const;
  // The innermost of `calls` that the segment lies in. Null if there is none.
  [[nodiscard]] const OutgoingCall* call_around(const Segment& segment) const;
};

}  // namespace longpole
