#include "queries/latency/latency_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/latency/endpoint_ranking.h"
#include "analysis/latency/replica_latency.h"
#include "analysis/latency/request_range.h"
#include "base/error.h"
#include "base/text.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxNamesListed = 30;

std::size_t sample_bytes_for(const LatencyQuery& query) {
  constexpr std::size_t kFrugalSampleBytes = std::size_t{6} << 20;
  return query.is_frugal ? kFrugalSampleBytes : LatencyCollector::kDefaultSampleBytes;
}

// Returns why there are no requests, if there are none.
std::optional<NoAnswer> check_endpoints(const FoundRequests& found, const LatencyQuery& query,
                                        const std::function<bool(EndpointId)>& has_requests) {
  const RequestCatalog& catalog = found.catalog;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < catalog.endpoints.size(); ++index) {
    const Endpoint& endpoint = catalog.endpoints[index];
    if (endpoint.listed && has_requests(id_at<EndpointId>(index))) names.push_back(endpoint.name);
  }
  if (names.empty())
    return found.runtime->explain_no_requests(found.name, found.extent.duration, catalog, query);
  if (!query.endpoint || std::ranges::count(names, *query.endpoint) > 0) return std::nullopt;

  std::ranges::sort(names);
  std::string present = "Give --endpoint one of these:";
  for (std::size_t index = 0; index < std::min(names.size(), kMaxNamesListed); ++index) {
    present += "\n  " + shell_word(names[index]);
  }
  if (names.size() > kMaxNamesListed)
    present += fmt::format("\n  and {} more", names.size() - kMaxNamesListed);
  throw Error(fmt::format("{} has no endpoint named {}", found.name, shell_word(*query.endpoint)), present);
}

// A range that holds no request is told apart from a recording that holds none.
AnswerOr<FoundRequests> find_in_range(const RequestSource& source, const LatencyQuery& query,
                                      StackTable& stacks, RequestSink& sink) {
  if (!query.since && !query.until) return source(query, stacks, sink);
  RequestRange range(query.since, query.until, sink);
  AnswerOr<FoundRequests> found = source(query, stacks, range);
  if (!found || !range.left_all_out()) return found;
  return NoAnswer{
      fmt::format("none of the requests in {} is in that range of time; it covers {}", found.value().name,
                  format_duration(found.value().extent.duration + found.value().extent.gaps)),
      "Widen --since and --until. An offset counts from the start of the first recording."};
}

// If some events are missing, the time that they would explain is blamed on the wrong code, so name no cause.
void withhold_causes(LatencyReport& report) {
  for (EndpointLatency& endpoint : report.endpoints) {
    endpoint.verdict = std::max(endpoint.verdict, Verdict::no_clear_cause);
    endpoint.causes.clear();
    if (endpoint.unfinished) endpoint.unfinished->causes.clear();
    endpoint.typical.clear();
    endpoint.slower_speed.reset();
    endpoint.next_cause = endpoint.most_time = std::nullopt;
    for (SlowRequest& request : endpoint.slowest) request.parts.clear();
    for (ReplicaLatency& replica : endpoint.replicas) {
      if (replica.difference) replica.difference->cause.reset();
    }
  }
  if (report.overload) report.overload->causes.clear();
  std::ranges::stable_sort(report.endpoints, {}, [](const EndpointLatency& each) {
    return std::tuple(!each.unfinished, each.verdict, -each.percentiles.p99);
  });
}

}  // namespace

AnswerOr<LatencyAnswer> explain_latency(const RequestSource& source, const LatencyQuery& query,
                                        StackTable& stacks, Warnings& warnings) {
  LatencyCollector collector(stacks, warnings, sample_bytes_for(query));
  AnswerOr<FoundRequests> requests = find_in_range(source, query, stacks, collector);
  return rank_requests(std::move(requests), query, collector, warnings);
}

AnswerOr<LatencyAnswer> rank_requests(AnswerOr<FoundRequests> requests, const LatencyQuery& query,
                                      const LatencyCollector& collector, Warnings& warnings) {
  if (!requests) return requests.why_not();
  FoundRequests found = std::move(requests).value();

  Warnings about_causes;
  LatencyReport report = rank_endpoints(collector, found.catalog, query.endpoint,
                                        found.tracing.can_explain ? warnings : about_causes);
  if (report.endpoints.empty()) {
    const LatencyReport all = rank_endpoints(collector, found.catalog, {}, about_causes);
    return check_endpoints(
               found, query,
               [&](EndpointId id) { return std::ranges::count(all.endpoints, id, &EndpointLatency::id) > 0; })
        .value();
  }
  for (EndpointLatency& endpoint : report.endpoints) {
    if (const EndpointRecord* record = collector.find(endpoint.id))
      endpoint.replicas =
          compare_replicas(endpoint.name, *record, found.replicas, collector.chains(), *report.blamer);
  }
  report.downstream = found.downstream;
  report.is_of_runs = query.handler.has_value();
  if (report.is_of_runs) warnings.add(found.runtime->traits().handler_caveat);
  if (!found.tracing.can_explain) withhold_causes(report);
  if (const auto& cost = found.tracing.cost) allow_for_tracing(*cost, report, warnings);
  std::ranges::stable_partition(report.endpoints, &EndpointLatency::has_finding);
  return LatencyAnswer{std::move(found), std::move(report)};
}

AnswerOr<RequestAnswer> explain_request(const RequestSource& source, const LatencyQuery& query,
                                        const WantedRequest& wanted, StackTable& stacks) {
  RequestPicker picker(wanted, stacks, sample_bytes_for(query));
  const AnswerOr<FoundRequests> requests = find_in_range(source, query, stacks, picker);
  if (!requests) return requests.why_not();
  const FoundRequests& found = requests.value();
  if (!found.tracing.can_explain) {
    return NoAnswer{found.name + " lacks the events that a request's path is made of",
                    "Leave out --request for its percentiles, and for what to record."};
  }
  if (std::optional<RequestDetail> detail = picker.pick(found.catalog, query.endpoint))
    return RequestAnswer{&found.runtime->traits(), std::move(*detail)};
  if (auto none = check_endpoints(found, query, [&](EndpointId each) { return picker.has_requests(each); }))
    return std::move(*none);
  const std::string where = query.endpoint ? " at that endpoint" : "";
  if (!wanted.labels.trace_id.empty()) {
    return NoAnswer{fmt::format("{} has no complete request with the trace id {}{}", found.name,
                                wanted.labels.trace_id, where),
                    "Only ASP.NET Core records trace ids, and only if the service has logging or tracing on. "
                    "Try its path, as in --request /orders/7."};
  }
  if (!wanted.labels.url_path.empty()) {
    return NoAnswer{
        fmt::format("{} has no complete request with the path {}{}", found.name,
                    shell_word(wanted.labels.url_path), where),
        "Only ASP.NET Core records paths. Give one whole path, or use --endpoint NAME --request slowest."};
  }
  return NoAnswer{
      fmt::format("{} has no complete request with the id {}{}", found.name,
                  wanted.id.value_or(RequestId{}).to_string(), where),
      "Ids belong to one capture. Take one from longpole latency on this file, or use --request slowest."};
}

}  // namespace longpole
