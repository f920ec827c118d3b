// The answer to "why is p99 high?".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/distribution.h"
#include "model/request.h"

namespace longpole {

// A kind of time, and the code that it is blamed on.
struct Blame {
  Kind kind = Kind::other;
  std::string function;
  StackId frame{};          // The stack down to `function`; none if no one function is to blame.
  std::vector<Link> chain;  // The one that cost most.
  bool is_guess = false;    // No sample shows where this computation ran.
};

struct Cause {
  Blame blame;
  Nanos excess = 0;
  double share = 0;
  std::uint64_t tail_requests = 0;
  Nanos p99_without = 0;
  RequestId example;
};

struct SlowRequest {
  struct Part {
    Blame blame;
    Nanos time = 0;
  };

  RequestId id;
  Nanos start = 0;
  Nanos duration = 0;
  std::vector<Part> parts;  // The largest few of what sets it apart.
};

// In the order that endpoints are listed.
enum class Verdict : std::uint8_t { cause_found, no_clear_cause, too_few_requests };

// Requests with no handler's name, pooled with an endpoint's own to rank its causes.
struct Baseline {
  std::vector<std::string> endpoints;
  Percentiles pooled;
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
};

struct LatencyReport {
  RequestOrigin origin = RequestOrigin::task;
  std::uint64_t partial_requests = 0;
  std::vector<EndpointLatency> endpoints;  // Worst first.
};

// One request, whole.
struct RequestDetail {
  Request request;
  std::string endpoint;
  Path path;
  std::vector<StackId> blamed;  // The frame to name for each segment.
  std::vector<Annotation> annotations;
};

}  // namespace longpole
