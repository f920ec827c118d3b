#include "analysis/latency/endpoint_ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/latency/overload.h"
#include "analysis/latency/tail.h"
#include "analysis/latency/unfinished.h"
#include "analysis/ranking_thresholds.h"
#include "base/text.h"

namespace longpole {
namespace {

constexpr std::size_t kLongPollsNamed = 5;

bool leads_pooled_tail(const EndpointRecord& named, Distribution pooled) {
  pooled.add(named.durations);
  const Nanos p99 = pooled.percentiles().p99;
  double slow = 0;
  for (const auto& [summary, weight] : named.sample.weighted()) slow += summary->duration >= p99 ? weight : 0;
  return slow >= kLeastShareOfPooledTail *
                     static_cast<double>(pooled.count() - rank_of_percentile(pooled.count(), 99) + 1);
}

// A handler that never blocks is named only when a sample or a preemption catches it, which mostly happens in
// its slow requests. Compared only with each other, those requests would look normal.
bool is_mostly_unnamed(const EndpointRecord& named, const Distribution& unnamed) {
  const Percentiles own = named.durations.percentiles();
  if (kUnnamedPerNamed * own.count > unnamed.count()) return false;
  if (!leads_pooled_tail(named, unnamed)) return false;
  if (kNamedPerNamedByChance * named.named_by_chance >= own.count) return true;
  // The other case is a handler that blocks only when it is slow.
  if (own.p50 <= unnamed.percentiles().p90) return false;
  return own.count < kEnoughRequests ||
         (own.p99 < kMediansOfAnOwnTail * own.p50 && kUnnamedPerSlowOnly * own.count <= unnamed.count());
}

EndpointLatency explain(const LatencyCollector& collector, const RequestCatalog& catalog,
                        const Endpoint& endpoint, const EndpointRecord& record, const Blamer& blamer) {
  std::vector<const EndpointRecord*> baseline;
  std::vector<std::string> names;
  Distribution unnamed;
  for (const EndpointId fallback : endpoint.fallbacks) {
    const EndpointRecord* other = collector.find(fallback);
    if (other == nullptr) continue;
    baseline.push_back(other);
    names.push_back(catalog.endpoints[index_of(fallback)].name);
    unnamed.add(other->durations);
  }
  if (!baseline.empty() && !is_mostly_unnamed(record, unnamed)) baseline.clear();
  EndpointLatency latency = explain_tail(endpoint.name, record, baseline, collector.chains(), blamer);
  if (latency.baseline) latency.baseline->endpoints = std::move(names);
  return latency;
}

}  // namespace

LatencyReport rank_endpoints(const LatencyCollector& collector, const RequestCatalog& catalog,
                             const std::optional<std::string>& only, Warnings& warnings) {
  LatencyReport report{.signs = catalog.signs,
                       .partial_requests = catalog.partial_requests,
                       .pool = catalog.pool,
                       .host = catalog.host,
                       .blamer = collector.make_blamer()};
  // An overload is judged on all endpoints, even if only one is wanted.
  const auto is_wanted = [&](const EndpointLatency& each) { return !only || each.name == *only; };
  std::vector<std::string> long_polls;
  for (std::size_t index = 0; index < catalog.endpoints.size(); ++index) {
    const Endpoint& endpoint = catalog.endpoints[index];
    const auto id = id_at<EndpointId>(index);
    if (!endpoint.listed) continue;
    const EndpointRecord* record = collector.find(id);
    EndpointLatency& latency = report.endpoints.emplace_back(
        record == nullptr ? EndpointLatency{endpoint.name}
                          : explain(collector, catalog, endpoint, *record, *report.blamer));
    latency.id = id;
    latency.long_poll = judge_long_poll(latency, collector.chains().stacks());
    StuckRequests open = find_stuck(latency, collector, *report.blamer);
    latency.unfinished = std::move(open.stuck);
    if (open.long_polls > 0 && is_wanted(latency))
      long_polls.push_back(fmt::format("{} of {}", with_commas(open.long_polls), endpoint.name));
  }
  report.overload = find_overload(report.endpoints, collector, *report.blamer);
  std::erase_if(report.endpoints, [&](const EndpointLatency& each) {
    return !is_wanted(each) || (each.percentiles.count == 0 && !each.unfinished);
  });
  if (report.overload) {
    std::erase_if(report.overload->endpoints, [&](EndpointId id) {
      return std::ranges::count(report.endpoints, id, &EndpointLatency::id) == 0;
    });
    if (report.overload->endpoints.empty()) report.overload.reset();
  }
  long_polls.resize(std::min(long_polls.size(), kLongPollsNamed));
  if (!long_polls.empty() && !report.overload)
    warnings.add(Warning::long_polls_left_out, fmt::to_string(fmt::join(long_polls, ", ")));

  std::ranges::stable_sort(report.endpoints, {}, [](const EndpointLatency& each) {
    return std::tuple(-static_cast<std::int64_t>(each.unfinished ? each.unfinished->count : 0),
                      each.long_poll == EndpointLatency::LongPoll::yes, each.verdict,
                      -(each.baseline ? each.baseline->pooled : each.percentiles).p99);
  });

  for (const EndpointLatency& endpoint : report.endpoints) {
    if (endpoint.unfinished) continue;
    if (endpoint.baseline) warnings.add(Warning::borrowed_baseline, endpoint.name);
    if (endpoint.verdict == Verdict::cause_found && endpoint.causes.front().blame.is_guess()) {
      warnings.add(Warning::cpu_time_unnamed, endpoint.name);
    }
    const auto is_ambiguous = [](const auto& part) { return part.blame.doubt == Doubt::ambiguous_name; };
    if (std::ranges::any_of(endpoint.causes, is_ambiguous) ||
        std::ranges::any_of(endpoint.typical, is_ambiguous))
      warnings.add_once(Warning::names_clash);
  }
  return report;
}

void allow_for_tracing(const TracingCost& cost, LatencyReport& report, Warnings& warnings) {
  const HostReport& host = report.host;
  const double cores_while_on =
      cost.cores * static_cast<double>(cost.duration) / static_cast<double>(std::max<Nanos>(host.watched, 1));
  if (host.throttled > 0 && cores_while_on >= kNoticeableTracingCost * host.cpu_limit().value_or(1))
    warnings.add(Warning::tracing_may_throttle);
  if (std::max(cost.paused_share, cost.throughput_lost) < kNoticeableTracingCost) return;
  for (EndpointLatency& endpoint : report.endpoints) {
    if (endpoint.verdict != Verdict::cause_found) continue;
    const Blame& first = endpoint.causes.front().blame;
    if (first.kind != Kind::runnable || first.frame != StackId::none || !first.hops.empty()) continue;
    endpoint.verdict = Verdict::no_clear_cause;
    warnings.add(Warning::tracing_may_queue, endpoint.name);
  }
}

}  // namespace longpole
