// What a page shows of an endpoint, beyond its ranked causes.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"
#include "analysis/report/example_collector.h"
#include "model/profile.h"

namespace longpole {

// The mean time per request in nanoseconds, indexed by Kind.
using TimeByKind = std::array<Nanos, kKinds.size()>;

// All of one kind of time in one function.
struct PathPart {
  std::vector<Link> chain;  // The chain of its longest segment.
  StackId blamed{};
  Nanos start = 0;  // The start of its longest segment.
  Nanos time = 0;
  Nanos typical = 0;  // What a typical request of the endpoint spends on it.
};

struct ExplainedRequest {
  ExampleRequest example;
  std::vector<StackId> blamed;  // The frame to name for each segment.
  std::vector<PathPart> parts;  // The largest few. In a slow request, the largest excess comes first.
};

struct EndpointDetail {
  DurationBands bands;
  TimeByKind typical{};
  TimeByKind slow{};
  Profile critical_path;
  Profile slow_minus_typical;
  std::vector<ExplainedRequest> requests;  // Slowest first.
  // An example from `requests` for each cause, and the request nearest to the median. The typical request may
  // belong to one of the baseline's endpoints.
  std::vector<std::optional<RequestId>> examples;
  std::optional<RequestId> typical_request;
};

// Returns a detail for each of the report's endpoints, in the same order. It moves their requests out of
// `examples`, and adds to `stacks`.
std::vector<EndpointDetail> detail_endpoints(const LatencyReport& report, const RequestCatalog& catalog,
                                             const LatencyCollector& collector, ExampleCollector& examples,
                                             StackTable& stacks);

}  // namespace longpole
