#include "analysis/latency/recent_latency.h"

#include <algorithm>

#include "analysis/latency/endpoint_ranking.h"

namespace longpole {

void RecentLatency::begin_recording(Nanos now, bool overlaps) {
  while (!periods_.empty() && now - periods_.front().began >= 2 * kPeriod) periods_.pop_front();
  if (periods_.empty() || now - periods_.back().began >= kPeriod) periods_.emplace_back(now, stacks_);
  if (!overlaps) latest_end_ = 0;
  // Two readings of one event may differ by a few nanoseconds.
  counted_until_ = latest_end_ == 0 ? -kForever : latest_end_ + kMicrosecond;
}

void RecentLatency::end_recording(const RequestCatalog& catalog) {
  for (Period& period : periods_) period.pool.end_recording(catalog);
}

void RecentLatency::set_origin(Nanos origin) {
  origin_ = origin;
  for (Period& period : periods_) period.pool.set_origin(origin);
}

void RecentLatency::name_endpoint(EndpointId endpoint, std::string_view name) {
  for (Period& period : periods_) period.pool.name_endpoint(endpoint, name);
}

bool RecentLatency::offer(const Request& request) {
  if (!is_counting_ || request.is_background || origin_ + request.end <= counted_until_) return false;
  latest_end_ = std::max(latest_end_, origin_ + request.end);

  for (Period& period : periods_) period.wants_path = period.pool.offer(request);
  return std::ranges::any_of(periods_, &Period::wants_path);
}

void RecentLatency::take(const Request& request, const Path& path, std::vector<Annotation> /*annotations*/) {
  for (Period& period : periods_) {
    if (period.wants_path) period.pool.take(request, path, {});
  }
}

std::vector<EndpointLatency> RecentLatency::rank() {
  if (periods_.empty()) return {};
  Period& period = periods_.front();
  return rank_endpoints(period.collector, period.pool.catalog(), {}, period.unheeded).endpoints;
}

}  // namespace longpole
