// Counts a connection's requests into its target's histograms, as they end.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "recorder/target_status.h"

namespace longpole {

class RequestMeter {
 public:
  explicit RequestMeter(TargetStatus& status) : status_(status) {}

  // `endpoint` must have been through label_value().
  void count(const std::string& endpoint, const Request& request) {
    earliest_start_ = std::min(earliest_start_, request.start);
    const auto& bounds = RequestHistogram::kBounds;
    const auto bucket = std::ranges::lower_bound(bounds, request.duration()) - bounds.begin();
    status_.requests.with([&](auto& histograms) {
      const bool has_room = histograms.size() < kMaxEndpointLabels || histograms.contains(endpoint);
      RequestHistogram& histogram = has_room ? histograms[endpoint] : histograms[kOtherEndpoints];
      ++histogram.counts.at(bucket);
      histogram.seconds += in_seconds(request.duration());
    });
  }

  // The earliest start of a request counted since take_earliest_start(); kForever if there were none.
  [[nodiscard]] Nanos earliest_start() const { return earliest_start_; }
  Nanos take_earliest_start() { return std::exchange(earliest_start_, kForever); }

 private:
  TargetStatus& status_;
  Nanos earliest_start_ = kForever;
};

}  // namespace longpole
