#include "analysis/compare/latency_comparison.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "base/hash.h"

namespace longpole {
namespace {

Nanos size_of(const EndpointChange& change) {
  return std::abs(change.is_of_p99 ? change.after.p99 - change.before.p99
                                   : change.after.p50 - change.before.p50);
}

}  // namespace

bool RunTimings::offer(const Request& request) {
  if (index_of(request.endpoint) >= by_endpoint_.size()) by_endpoint_.resize(index_of(request.endpoint) + 1);
  if (scramble(++offered_) % thinning_ == 0) {
    by_endpoint_[index_of(request.endpoint)].push_back(
        {next_place_++, static_cast<float>(request.duration())});
    ++kept_;
  }
  if (kept_ > kMaxTimings) {
    thinning_ *= 2;
    for (std::vector<Timing>& timings : by_endpoint_)
      kept_ -= std::erase_if(timings,
                             [&](const Timing& each) { return scramble(offered_ + each.place) % 2 == 0; });
  }
  return next().offer(request);
}

std::vector<double> RunTimings::durations_of(std::span<const EndpointId> endpoints) const {
  std::vector<Timing> timings;
  for (const EndpointId endpoint : endpoints) {
    const std::vector<Timing>& own = by_endpoint_.at(index_of(endpoint));
    const auto added = timings.insert(timings.end(), own.begin(), own.end());
    std::ranges::inplace_merge(timings, added, {}, &Timing::place);
  }
  std::vector<double> durations(timings.size());
  std::ranges::transform(timings, durations.begin(), &Timing::duration);
  return durations;
}

const EndpointLatency* LatencyComparison::Run::find(const std::string& name) const {
  const auto found = std::ranges::find(report.endpoints, name, &EndpointLatency::name);
  return found == report.endpoints.end() ? nullptr : &*found;
}

std::vector<std::string> LatencyComparison::Run::fallbacks_of(const std::string& name) const {
  std::vector<std::string> names;
  for (const Endpoint& endpoint : catalog.endpoints) {
    if (!endpoint.listed || endpoint.name != name) continue;
    for (const EndpointId id : endpoint.fallbacks) names.push_back(catalog.endpoints[index_of(id)].name);
  }
  return names;
}

double LatencyComparison::Run::share_of(std::span<const std::string> names) const {
  double all = 0;
  double theirs = 0;
  for (const EndpointLatency& endpoint : report.endpoints) {
    const auto count = static_cast<double>(endpoint.percentiles.count);
    all += count;
    theirs += std::ranges::count(names, endpoint.name) > 0 ? count : 0;
  }
  return theirs / std::max(all, 1.0);
}

MeasuredRequests LatencyComparison::Run::measure(std::span<const std::string> names) const {
  std::vector<const EndpointRecord*> records;
  std::vector<EndpointId> ids;
  for (std::size_t index = 0; index < catalog.endpoints.size(); ++index) {
    const Endpoint& endpoint = catalog.endpoints[index];
    if (!endpoint.listed || std::ranges::count(names, endpoint.name) == 0) continue;
    if (const EndpointRecord* record = collector.find(id_at<EndpointId>(index))) {
      records.push_back(record);
      ids.push_back(id_at<EndpointId>(index));
    }
  }
  if (records.empty()) return {};
  return {profile_endpoint(records), timings.durations_of(ids)};
}

// Without tasks, a request gets its handler's name only if it blocks. A handler that has started to block
// would look like a new endpoint, so it is pooled with the unnamed requests.
std::vector<std::string> LatencyComparison::names_to_pool(const std::string& name) const {
  for (const auto& [own, other] : {std::pair(&runs_[1], &runs_[0]), std::pair(&runs_[0], &runs_[1])}) {
    const EndpointLatency* endpoint = own->find(name);
    if (endpoint == nullptr) continue;
    std::vector<std::string> names = own->fallbacks_of(name);
    const double own_share = own->share_of({&name, 1});
    const bool took_their_place = other->share_of({&name, 1}) < own_share / 10 &&
                                  own->share_of(names) < other->share_of(names) / 10 &&
                                  other->share_of(names) >= own_share / 2;
    if (!endpoint->baseline && !took_their_place) continue;
    warnings_.add(Warning::borrowed_baseline, name);
    names.push_back(name);
    return names;
  }
  return {name};
}

LatencyChanges LatencyComparison::compare(std::optional<double> limit, bool with_causes) const {
  std::set<std::string> names;
  for (const Run& run : runs_) {
    for (const EndpointLatency& endpoint : run.report.endpoints) names.insert(endpoint.name);
  }
  // Each direction is judged by the slower run alone, in which a regression is not mixed with its absence.
  const auto earlier = runs_[0].collector.make_blamer(&runs_[0].catalog);
  const auto later = runs_[1].collector.make_blamer(&runs_[1].catalog);
  const ChainTable& chains = runs_[0].collector.chains();
  const double least = std::min(kLeastChange, limit.value_or(kLeastChange));
  LatencyChanges changes;
  if (runs_[1].report.has_backlog()) changes.backlog = runs_[1].report;
  for (const std::string& name : names) {
    const std::vector<std::string> pooled = names_to_pool(name);
    const MeasuredRequests before = runs_[0].measure(pooled);
    const MeasuredRequests after = runs_[1].measure(pooled);
    EndpointChange change{name, before.profiles.percentiles, after.profiles.percentiles};
    if (const EndpointLatency* now = runs_[1].find(name); now != nullptr && now->unfinished) {
      // The requests that did finish say little, since the slowest are not among them.
      change.unfinished = now->unfinished;
      change.trend = Trend::grew;
      change.is_over_limit = limit.has_value();
      changes.endpoints.push_back(std::move(change));
      continue;
    }
    if (const EndpointLatency* then = runs_[0].find(name);
        change.before.count == 0 && then != nullptr && change.after.count > 0) {
      change.trend = Trend::shrank;  // None of its requests finished before.
      changes.endpoints.push_back(std::move(change));
      continue;
    }
    if (change.before.count == 0 || change.after.count == 0) {
      (change.after.count > 0 ? changes.added : changes.removed).push_back(name);
      continue;
    }
    const Slowdown slower(before, after, chains, *later, name);
    const Slowdown faster(after, before, chains, *earlier, name);
    for (const auto& [trend, at_p99] : {std::pair(Trend::grew, true), std::pair(Trend::grew, false),
                                        std::pair(Trend::shrank, true), std::pair(Trend::shrank, false)}) {
      const auto& direction = trend == Trend::grew ? slower : faster;
      if (!direction.passes(least, at_p99)) continue;
      change.trend = trend;
      change.is_of_p99 = at_p99;
      for (const Suspect& suspect : with_causes ? direction.suspects(at_p99) : std::vector<Suspect>())
        change.causes.push_back(
            {suspect.blame, std::llround(trend == Trend::grew ? suspect.excess : -suspect.excess)});
      break;
    }
    change.has_too_few_episodes =
        change.trend == Trend::unchanged && (slower.is_striking() || faster.is_striking());
    change.is_over_limit = limit && change.trend == Trend::grew && slower.passes(*limit, true);
    changes.endpoints.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes.endpoints, {}, [](const EndpointChange& each) {
    return std::tuple(!each.unfinished, each.trend == Trend::unchanged, !each.has_too_few_episodes,
                      -size_of(each));
  });
  return changes;
}

}  // namespace longpole
