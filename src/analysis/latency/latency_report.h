// The answer to "why is p99 high?".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/latency/distribution.h"
#include "model/request.h"

namespace longpole {

// A kind of time, and the code that it is blamed on.
struct Blame {
  Kind kind = Kind::other;
  std::string function;
  StackId frame{};          // The stack down to `function`; none if no one function is to blame.
  std::vector<Link> chain;  // The chain with the most excess.
  bool is_guess = false;    // No sample shows where this computation ran.
};

struct Cause {
  Blame blame;
  Nanos excess = 0;
  double share = 0;
  std::uint64_t tail_requests = 0;
  Nanos p99_without = 0;
  RequestId example;
  Nanos backlog = 0;  // The part of the excess spent in the queue that this cause leaves behind.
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
  EndpointId id{};
  std::vector<ReplicaLatency> replicas;  // Empty for one replica. Those that differ come first.

  [[nodiscard]] bool has_finding() const {
    return verdict == Verdict::cause_found || (!replicas.empty() && replicas.front().difference);
  }
};

struct LatencyReport {
  RequestOrigin origin = RequestOrigin::task;
  std::uint64_t partial_requests = 0;
  std::vector<EndpointLatency> endpoints;  // Worst first.
  bool is_of_runs = false;                 // Each "request" is a run of a function that --handler matches.
};

// One request with its whole path.
struct RequestDetail {
  Request request;
  std::string endpoint;
  Path path;
  std::vector<StackId> blamed;  // The frame to name for each segment.
  std::vector<Annotation> annotations;
  RequestLabels labels;
};

}  // namespace longpole
