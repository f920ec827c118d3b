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

void RecentLatency::name_endpoint(EndpointId endpoint, std::string_view name, RequestOrigin origin) {
  if (index_of(endpoint) >= origin_of_.size()) origin_of_.resize(index_of(endpoint) + 1);
  origin_of_[index_of(endpoint)] = origin;
  for (Period& period : periods_) period.pool.name_endpoint(endpoint, name, origin);
}

bool RecentLatency::offer(const Request& request) {
  if (!is_counting_ || origin_ + request.end <= counted_until_) return false;
  latest_end_ = std::max(latest_end_, origin_ + request.end);
  origins_.count(origin_of_.at(index_of(request.endpoint)));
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
  RequestCatalog catalog = period.pool.catalog();
  // One recording of a few seconds cannot tell request tasks from background jobs, so use the running tally.
  for (Endpoint& endpoint : catalog.endpoints)
    endpoint.listed = origins_.stands_for_requests(endpoint.origin);

  return rank_endpoints(period.collector, catalog, {}, period.unheeded).endpoints;
}

}  // namespace longpole
