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

// Mean nanoseconds a request, by Kind.
using TimeByKind = std::array<Nanos, kKinds.size()>;

// All of one kind of time in one function.
struct PathPart {
  std::vector<Link> chain;  // Of its longest segment.
  StackId blamed{};
  Nanos start = 0;  // Likewise.
  Nanos time = 0;
  Nanos typical = 0;  // What a typical request of the endpoint spends on it.
};

struct ExplainedRequest {
  ExampleRequest example;
  std::vector<StackId> blamed;  // The frame to name for each segment.
  std::vector<PathPart> parts;  // The largest few. What sets it apart comes first.
};

struct EndpointDetail {
  DurationBands bands;
  TimeByKind typical{};
  TimeByKind slow{};
  Profile critical_path;
  Profile slow_minus_typical;
  std::vector<ExplainedRequest> requests;  // Slowest first.
  // Of these requests, one for each cause, and the nearest to the median. That may be a baseline's.
  std::vector<std::optional<RequestId>> examples;
  std::optional<RequestId> typical_request;
};

// One for each of the report's endpoints, in its order. It empties the gallery, and adds to the stacks.
std::vector<EndpointDetail> detail_endpoints(const LatencyReport& report, const RequestCatalog& catalog,
                                             const LatencyCollector& collector, ExampleCollector& examples,
                                             StackTable& stacks);

}  // namespace longpole
