// Explains one endpoint: what its slowest requests do that its typical ones don't.
#pragma once

#include <span>
#include <string>

#include "analysis/blame/suspects.h"
#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"
#include "analysis/ranking_thresholds.h"

namespace longpole {

// The requests of `baseline` are pooled with the endpoint's own for ranking, but not counted as its own.
EndpointLatency explain_tail(std::string name, const EndpointRecord& own,
                             std::span<const EndpointRecord* const> baseline, const ChainTable& chains,
                             const Blamer& blamer);

struct EndpointProfiles {
  Percentiles percentiles;
  TimeProfile typical;
  TimeProfile slow;
};

// The profiles that explain_tail() compares, for these records pooled. There must be at least one record.
EndpointProfiles profile_endpoint(std::span<const EndpointRecord* const> records);
// The same profiles for any sample whose weights add up to `percentiles.count`.
EndpointProfiles profile_requests(std::vector<WeightedRequest> sample, const Percentiles& percentiles);

// Where one request's time went, without comparing it with any other.
SlowRequest explain_path(const RequestDetail& detail, const Blamer& blamer);

}  // namespace longpole
