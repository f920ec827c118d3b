#include "analysis/blame/time_profile.h"

namespace longpole {

TimeProfile mean_profile(std::span<const WeightedRequest> requests, Nanos ceiling) {
  double total_weight = 0;
  for (const WeightedRequest& request : requests) total_weight += request.weight;
  TimeProfile profile;
  for (const auto& [summary, weight] : requests) {
    const bool is_outlier = summary->duration > ceiling;
    const double scale =
        is_outlier ? static_cast<double>(ceiling) / static_cast<double>(summary->duration) : 1;
    for (const auto& part : summary->parts) {
      ChainUse& use = profile[part.chain];
      use.time += static_cast<double>(part.time) * scale * weight / total_weight;
      use.calls += part.calls * weight / total_weight;
    }
  }
  return profile;
}

double total_of(const TimeProfile& profile) {
  double total = 0;
  for (const auto& entry : profile) total += entry.second.time;
  return total;
}

}  // namespace longpole
