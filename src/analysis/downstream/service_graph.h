// Some services that were recorded over the same seconds, and which of their requests served which call.
#pragma once

#include <memory>
#include <vector>

#include "analysis/downstream/call_matcher.h"
#include "analysis/downstream/traffic_survey.h"
#include "analysis/latency/downstream_report.h"

namespace longpole {

struct SurveyedService {
  ServiceName name;
  std::unique_ptr<TrafficSurvey> survey;
  HostReport host;
  PoolPeak pool;
};

class ServiceGraph {
 public:
  // By ServiceId, so the first is the one that the answer is about.
  explicit ServiceGraph(std::vector<SurveyedService> services);

  [[nodiscard]] const std::vector<SurveyedService>& services() const { return services_; }
  [[nodiscard]] const CallMatcher& matcher() const { return matcher_; }
  // Whether a call of the first service's leads to it, directly or not.
  [[nodiscard]] bool is_called(ServiceId service) const { return is_called_[index_of(service)]; }
  // Whether the wall clocks say that no recording of the service overlaps one of another's.
  [[nodiscard]] bool covers_other_seconds(ServiceId service) const;

  [[nodiscard]] DownstreamReport report() const;

 private:
  [[nodiscard]] std::vector<const TrafficLog*> all_logs() const;
  void add_missing(ServiceId caller, DownstreamReport& report) const;

  std::vector<SurveyedService> services_;
  CallMatcher matcher_;
  std::vector<bool> is_called_;
};

}  // namespace longpole
