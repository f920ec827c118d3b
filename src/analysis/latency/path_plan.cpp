#include "analysis/latency/path_plan.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "analysis/latency/request_sample.h"
#include "base/hash.h"

namespace longpole {
namespace {

constexpr std::size_t kSlowestAlwaysWalked = 10;

template <class Item>
void keep_greatest(std::vector<Item>& items, std::size_t count) {
  if (items.size() <= count) return;
  std::nth_element(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count), items.end(),
                   std::greater{});
  items.resize(count);
}

// The most segments that any one stratum may have, if they are to fit together. Nothing if they fit whole.
std::optional<double> room_per_stratum(std::span<const PathCosts> costs, double room) {
  std::vector<double> needs;
  for (const PathCosts& endpoint : costs) {
    for (const PathCosts::Stratum& stratum : endpoint.strata) needs.push_back(stratum.all_segments());
  }
  std::ranges::sort(needs);
  for (std::size_t index = 0; index < needs.size(); ++index) {
    const double share = room / static_cast<double>(needs.size() - index);
    if (needs[index] > share) return share;
    room -= needs[index];
  }
  return std::nullopt;
}

// How many of the slowest requests it takes to fill `room`. Nothing if all of them do not.
std::optional<std::size_t> slowest_to_fill(std::span<const PathCosts> costs, double room) {
  std::vector<std::pair<double, double>> by_duration;  // Requests and segments.
  for (const PathCosts& endpoint : costs) {
    by_duration.resize(std::max(by_duration.size(), endpoint.strata.size()));
    for (std::size_t index = 0; index < endpoint.strata.size(); ++index) {
      by_duration[index].first += static_cast<double>(endpoint.strata[index].requests);
      by_duration[index].second += endpoint.strata[index].all_segments();
    }
  }
  double count = 0;
  for (std::size_t index = by_duration.size(); index-- > 0;) {
    const auto [requests, segments] = by_duration[index];
    if (segments > room) return static_cast<std::size_t>(count + requests * room / segments) + 1;
    count += requests;
    room -= segments;
  }
  return std::nullopt;
}

}  // namespace

double PathCosts::Stratum::all_segments() const {
  return static_cast<double>(requests) * static_cast<double>(segments) /
         static_cast<double>(std::max<std::uint64_t>(walked, 1));
}

bool PathSurvey::offer(const Request& request) {
  if (index_of(request.endpoint) >= costs_.size()) costs_.resize(index_of(request.endpoint) + 1);
  PathCosts& own = costs_[index_of(request.endpoint)];
  const std::size_t stratum = RequestSample::stratum_of(request.duration());
  if (stratum >= own.strata.size()) own.strata.resize(stratum + 1);
  ++own.strata[stratum].requests;
  if (own.slowest.size() == 2 * PathPlan::kMostSlowest) keep_greatest(own.slowest, PathPlan::kMostSlowest);
  own.slowest.push_back(request.duration());
  return next().offer(request);
}

void PathSurvey::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  if (!request.began_earlier && !request.is_unfinished) {
    PathCosts::Stratum& stratum =
        costs_.at(index_of(request.endpoint)).strata.at(RequestSample::stratum_of(request.duration()));
    ++stratum.walked;
    stratum.segments += std::max(path.segments.size(), path.stretches);
  }
  next().take(request, path, std::move(annotations));
}

PathPlan::EndpointPlan PathPlan::keeping(std::span<const Nanos> slowest) {
  if (slowest.empty()) return {};
  const Nanos cutoff = std::ranges::min(slowest);
  return {cutoff, static_cast<std::uint64_t>(std::ranges::count(slowest, cutoff))};
}

PathPlan PathPlan::sample(std::span<const PathCosts> costs, std::uint64_t segments) {
  PathPlan plan;
  const std::optional<double> room = room_per_stratum(costs, static_cast<double>(segments));
  if (!room) return plan;
  for (const PathCosts& endpoint : costs) {
    std::vector<Nanos> slowest = endpoint.slowest;
    keep_greatest(slowest, kSlowestAlwaysWalked);
    std::vector<Draw>& draws = plan.endpoints_.emplace_back(keeping(slowest)).strata;
    for (const PathCosts::Stratum& stratum : endpoint.strata) {
      const double stride = std::ceil(stratum.all_segments() / std::max(*room, 1.0));
      draws.push_back({static_cast<std::uint64_t>(stride), stratum.requests});
    }
    for (const Nanos duration : slowest) --draws[RequestSample::stratum_of(duration)].to_come;
  }
  return plan;
}

PathPlan PathPlan::slowest(std::span<const PathCosts> costs, std::uint64_t segments) {
  PathPlan plan;
  const std::optional<std::size_t> count = slowest_to_fill(costs, static_cast<double>(segments));
  if (!count) return plan;
  std::vector<std::pair<Nanos, std::size_t>> all;
  for (std::size_t endpoint = 0; endpoint < costs.size(); ++endpoint) {
    for (const Nanos duration : costs[endpoint].slowest) all.emplace_back(duration, endpoint);
  }
  keep_greatest(all, std::min(*count, kMostSlowest));
  std::vector<std::vector<Nanos>> by_endpoint(costs.size());
  for (const auto& [duration, endpoint] : all) by_endpoint[endpoint].push_back(duration);
  for (const std::vector<Nanos>& own : by_endpoint) plan.endpoints_.push_back(keeping(own));
  return plan;
}

std::uint64_t PathPlan::weigh(const Request& request) {
  if (index_of(request.endpoint) >= endpoints_.size()) return 1;
  EndpointPlan& own = endpoints_[index_of(request.endpoint)];
  if (request.duration() > own.cutoff) return 1;
  if (request.duration() == own.cutoff && own.ties > 0) {
    --own.ties;
    return 1;
  }
  const std::size_t stratum = RequestSample::stratum_of(request.duration());
  if (stratum >= own.strata.size()) return 0;
  Draw& draw = own.strata[stratum];
  if (draw.left_in_run == 0) {
    draw.left_in_run = draw.run = std::max<std::uint64_t>(std::min(draw.stride, draw.to_come), 1);
    draw.to_come -= std::min(draw.run, draw.to_come);
    draw.chosen = scramble(++draws_) % draw.run;
  }
  return --draw.left_in_run == draw.chosen ? draw.run : 0;
}

}  // namespace longpole
