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

void LatencyComparison::begin_run(const RequestCatalog& catalog, const LatencyReport& report) {
  runs_.push_back({catalog, report, runs_.empty() ? 0 : runs_.back().catalog.endpoints.size()});
}

Request LatencyComparison::in_collector(Request request) const {
  request.endpoint = id_at<EndpointId>(runs_.back().first_id + index_of(request.endpoint));
  return request;
}

bool LatencyComparison::offer(const Request& request) {
  Run& run = runs_.back();
  const std::size_t index = index_of(request.endpoint);
  if (index >= run.catalog.endpoints.size() || !run.catalog.endpoints[index].listed) return false;
  if (scramble(++run.offered) % run.thinning == 0)
    run.timings.push_back({request.endpoint, static_cast<float>(request.duration())});
  if (run.timings.size() > kMaxTimings) {
    run.thinning *= 2;
    std::erase_if(run.timings,
                  [draw = run.offered](const Timing&) mutable { return scramble(++draw) % 2 == 0; });
  }
  return collector_.offer(in_collector(request));
}

void LatencyComparison::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  collector_.take(in_collector(request), path, std::move(annotations));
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

MeasuredRequests LatencyComparison::measure(const Run& run, std::span<const std::string> names) const {
  std::vector<const EndpointRecord*> records;
  std::vector<bool> is_wanted(run.catalog.endpoints.size());
  for (std::size_t index = 0; index < is_wanted.size(); ++index) {
    const EndpointRecord* record = collector_.find(id_at<EndpointId>(run.first_id + index));
    is_wanted[index] = record != nullptr && std::ranges::count(names, run.catalog.endpoints[index].name) > 0;
    if (is_wanted[index]) records.push_back(record);
  }
  if (records.empty()) return {};
  MeasuredRequests measured{profile_endpoint(records)};
  for (const Timing& timing : run.timings) {
    if (is_wanted[index_of(timing.endpoint)]) measured.durations.push_back(timing.duration);
  }
  return measured;
}

LatencyChanges LatencyComparison::compare(std::optional<double> limit, bool with_causes) const {
  std::set<std::string> names;
  for (const Run& run : runs_) {
    for (const EndpointLatency& endpoint : run.report.endpoints) names.insert(endpoint.name);
  }
  // Each direction is judged by the slower run alone, in which a regression is not mixed with its absence.
  const auto earlier = collector_.make_blamer({}, id_at<EndpointId>(runs_[1].first_id));
  const auto later = collector_.make_blamer(id_at<EndpointId>(runs_[1].first_id));
  const double least = std::min(kLeastChange, limit.value_or(kLeastChange));
  LatencyChanges changes;
  if (runs_[1].report.has_backlog()) changes.backlog = runs_[1].report;
  for (const std::string& name : names) {
    const std::vector<std::string> pooled = names_to_pool(name);
    const MeasuredRequests before = measure(runs_[0], pooled);
    const MeasuredRequests after = measure(runs_[1], pooled);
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
    const Slowdown slower(before, after, collector_.chains(), *later, name);
    const Slowdown faster(after, before, collector_.chains(), *earlier, name);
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
