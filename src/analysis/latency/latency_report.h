// The answer to "why is p99 high?".
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/latency/distribution.h"
#include "analysis/latency/downstream_report.h"
#include "model/request.h"

namespace longpole {

class Blamer;

// The mean number per request.
struct CallCounts {
  double slow = 0;
  double typical = 0;
  std::uint64_t most = 0;  // In any one slow request, if that is known.
  Nanos each = 0;          // How long one takes in a slow request.
  bool are_many = false;   // Their number explains the time better than their length does.
};

// The request waits for something that other code has.
struct Hold {
  WaitOn wait_on = WaitOn::unknown;

  StackId taker{};  // The function that has it throughout, if that is known.
  bool is_background = false;
  bool is_presumed = false;  // The wait has not ended, so no event shows that this is the holder.
};

// Why the function that is named may not be the one to change.
enum class Doubt : std::uint8_t {
  none,
  unsampled,       // No sample shows where this computation ran.
  ambiguous_name,  // It is one of several methods with one name.
  lacks_caller,    // It is a helper or a library, and the stack is cut above it.
  holder_unseen    // It only waits, for a holder that the recording does not show.
};

// A call into another service, on the way to a cause.
struct Hop {
  std::vector<StackId> path;  // The caller's frames, down to the one that is taken to make the call.
  ServiceId service{};
  TextId endpoint{};
};

// A kind of time, and the code that it is blamed on.
struct Blame {
  Kind kind = Kind::other;
  std::string function;
  StackId frame{};          // The stack down to `function`; none if no one function is to blame.
  std::vector<Link> chain;  // The chain with the most excess.
  Doubt doubt = Doubt::none;
  WaitOn wait_on = WaitOn::unknown;
  WaitOn second_wait_on = WaitOn::unknown;
  // The user's frames above and under `function`, outermost first.
  std::vector<StackId> callers;
  std::vector<StackId> via;
  std::vector<StackId> waiter;  // The request's own frames, if `function` is a holder's or a shared worker's.
  bool is_slow_for_all = false;  // It is a shared helper, and slow for its other callers too.
  bool allocates = false;        // Garbage collections that it sets off are part of the time.
  CallCounts calls;
  std::optional<Hold> hold;
  TextId rival{};         // For preemption: the command that had the CPUs, if one did for most of it.
  std::vector<Hop> hops;  // Outermost first. The rest describes the last one's callee, but `chain` is whole.

  [[nodiscard]] ServiceId service() const { return hops.empty() ? ServiceId::own : hops.back().service; }
  // If so, the chain's last two links are its sides.
  [[nodiscard]] bool is_deadlock() const { return !chain.empty() && chain.back().closes_cycle; }
  [[nodiscard]] bool is_guess() const { return doubt == Doubt::unsampled; }
  [[nodiscard]] bool names_code() const { return frame != StackId::none && doubt == Doubt::none; }
  // Whether both are the same code, or the same kind of time that no code is to blame for.
  [[nodiscard]] bool is_same_cause(const Blame& other) const {
    return function == other.function && service() == other.service() &&
           (wait_on == WaitOn::transit) == (other.wait_on == WaitOn::transit) &&
           (frame != StackId::none || kind == other.kind);
  }
};

struct Cause {
  Blame blame;
  Nanos excess = 0;
  double share = 0;
  std::uint64_t tail_requests = 0;
  Nanos p99_without = 0;
  RequestId example;
  Nanos backlog = 0;    // The part of the excess spent in the queue that this cause leaves behind.
  Nanos stretched = 0;  // The part in which the host kept this computation from running.
  Nanos estimated = 0;  // The part in calls that could not be followed, but are taken to be like the rest.
};

struct SlowRequest {
  struct Part {
    Blame blame;
    Nanos time = 0;
  };

  RequestId id;
  Nanos start = 0;
  Nanos duration = 0;
  std::vector<Part> parts;  // The few largest parts that make it slow.
};

// Endpoints are listed in this order.
enum class Verdict : std::uint8_t { cause_found, no_clear_cause, too_few_requests };

// Requests with no handler's name, pooled with an endpoint's own to rank its causes.
struct Baseline {
  std::vector<std::string> endpoints;
  Percentiles pooled;
};

// The endpoint's durations form two groups, and this is what sets the slower group apart.
struct SlowerSpeed {
  Blame blame;
  Nanos faster = 0;
  Nanos slower = 0;
  double share = 0;          // The slower group's share of the requests.
  bool is_baseline = false;  // Whether slow requests were compared with the slower group.
};

struct ReplicaLatency {
  // How this replica is slower than the rest, beyond noise.
  struct Difference {
    Percentiles rest;
    bool is_of_p99 = true;                   // If false, p50 differs.
    std::optional<SlowRequest::Part> cause;  // Its time is how much longer it takes on this replica.
  };

  std::string name;
  Percentiles percentiles;
  std::optional<Difference> difference;
};

// An endpoint's requests that are stuck, or queued in an overload, where the recording ends.
struct Unfinished {
  std::uint64_t count = 0;
  std::uint64_t began_earlier = 0;  // Those of them that are older than the recording.
  Nanos oldest = 0;
  // Each excess is a mean over all of them, and `tail_requests` is how many the cause holds up.
  std::vector<Cause> causes;
  bool is_queue = false;  // They are part of an overload, and will finish in their turn.
};

struct EndpointLatency {
  std::string name;
  Percentiles percentiles;
  Verdict verdict = Verdict::too_few_requests;
  std::uint64_t tail_size = 0;
  Nanos excess = 0;
  std::vector<Cause> causes;
  std::vector<SlowRequest> slowest;
  std::optional<Baseline> baseline;
  std::optional<SlowerSpeed> slower_speed;
  // The cause that would lead once the first is fixed, unless the slow requests already show it.
  std::optional<SlowRequest::Part> next_cause;
  std::optional<SlowRequest::Part> most_time;  // Where requests spend most time, as a mean over all of them.
  std::vector<SlowRequest::Part> typical;      // Where a typical request's time goes, largest first.
  Nanos typical_time = 0;                      // Its whole duration.
  EndpointId id{};
  std::vector<ReplicaLatency> replicas;  // Empty for one replica. Those that differ come first.

  std::optional<Unfinished> unfinished;
  enum class LongPoll : std::uint8_t { no, maybe, yes } long_poll = LongPoll::no;

  [[nodiscard]] bool is_stuck() const { return unfinished && !unfinished->is_queue; }
  [[nodiscard]] const Cause* stuck_cause() const {
    return unfinished && !unfinished->is_queue && !unfinished->causes.empty() ? &unfinished->causes.front()
                                                                              : nullptr;
  }
  [[nodiscard]] double share_of_typical(const SlowRequest::Part& part) const {
    return std::min(1.0, static_cast<double>(part.time) / static_cast<double>(typical_time));
  }
  [[nodiscard]] bool has_finding() const {
    return unfinished || (verdict == Verdict::cause_found && long_poll != LongPoll::yes) ||
           (!replicas.empty() && replicas.front().difference);
  }
};

// Requests arrive faster than they finish.
struct Overload {
  std::vector<EndpointId> endpoints;  // The one whose queue grew most comes first.
  double arrivals_per_second = 0;
  double finishes_per_second = 0;
  Nanos length = 0;
  std::uint64_t growth = 0;   // Of the number of requests in flight.
  std::vector<Cause> causes;  // Where the time of those requests goes, and so what uses the capacity.
};

// What an answer opens on.
struct LatencyFinding {
  enum class Basis : std::uint8_t { unfinished, overload, tail, typical };

  Basis basis = Basis::typical;
  std::size_t endpoint = 0;            // These all index LatencyReport::endpoints.
  std::vector<std::size_t> also_hurt;  // Those that lose their time to the same code.
  std::size_t slowest = 0;             // The one whose typical request takes longest.
  // One whose typical request may be as much the answer, and is told too.
  std::optional<std::size_t> beside;
};

struct LatencyReport {
  RequestSigns signs;
  std::uint64_t partial_requests = 0;
  std::vector<EndpointLatency> endpoints;  // Worst first.
  bool is_of_runs = false;                 // Each "request" is a run of a function that --handler matches.
  PoolPeak pool;
  HostReport host;
  std::shared_ptr<const Blamer> blamer;  // What chose its functions, for other views of the same requests.
  std::optional<Overload> overload;
  std::optional<DownstreamReport> downstream;

  // Whether there is something worse than slow requests.
  [[nodiscard]] bool has_backlog() const {
    return overload || std::ranges::any_of(endpoints, &EndpointLatency::is_stuck);
  }
};

// One request with its whole path.
struct RequestDetail {
  Request request;
  std::string endpoint;
  Path path;
  std::vector<StackId> blamed;  // The frame to name for each segment.
  std::vector<Annotation> annotations;
  RequestLabels labels;
  std::vector<std::vector<StackId>> blamed_by_leg;  // As Blamer::frames_by_leg() gives them.
};

}  // namespace longpole
