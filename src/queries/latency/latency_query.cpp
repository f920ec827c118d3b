#include "queries/latency/latency_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "analysis/latency/endpoint_ranking.h"
#include "analysis/latency/replica_latency.h"
#include "base/error.h"
#include "base/text.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxNamesListed = 30;

constexpr std::size_t kFrugalSpans = 700'000;
constexpr std::size_t kFrugalSampleBytes = std::size_t{6} << 20;

[[noreturn]] void explain_no_requests(const FoundRequests& found, const LatencyQuery& query) {
  const RequestCatalog& catalog = found.catalog;
  std::string wanted = "trace task, net/http request or unary gRPC call";
  std::string next_step =
      "Capture while the service has traffic. If it serves in another way, name the function that handles "
      "one "
      "request with --handler REGEX, or open one runtime/trace task for each.";
  if (query.handler) {
    wanted = "run of a function that matches " + shell_word(query.handler->text());
    next_step =
        "Match the function that handles one job, not the loop around it, by a name such as "
        "main.(*Worker).handle; longpole events shows the stacks. A function that never blocks needs CPU "
        "samples.";
  } else if (query.mode != go::RequestMode::automatic) {
    wanted = query.mode == go::RequestMode::tasks ? "trace task" : "net/http request or unary gRPC call";
    next_step = "Leave out --requests to look for both tasks and the server's requests.";
  }
  std::string cause = fmt::format("no requests: {} holds no complete {} in its {}", found.name, wanted,
                                  format_duration(found.extent.duration));
  if (catalog.partial_requests > 0) {
    cause += fmt::format("; {} began or ended outside it", with_commas(catalog.partial_requests));
    next_step += " A request longer than the trace needs a longer --duration.";
  }
  throw Error(cause, next_step);
}

void check_endpoints(const FoundRequests& found, const LatencyQuery& query,
                     const std::function<bool(EndpointId)>& has_requests) {
  const RequestCatalog& catalog = found.catalog;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < catalog.endpoints.size(); ++index) {
    const Endpoint& endpoint = catalog.endpoints[index];
    if (endpoint.listed && has_requests(id_at<EndpointId>(index))) names.push_back(endpoint.name);
  }
  if (names.empty()) explain_no_requests(found, query);
  if (!query.endpoint || std::ranges::count(names, *query.endpoint) > 0) return;

  std::ranges::sort(names);
  std::string present = "Give --endpoint one of these:";
  for (std::size_t index = 0; index < std::min(names.size(), kMaxNamesListed); ++index) {
    present += "\n  " + shell_word(names[index]);
  }
  if (names.size() > kMaxNamesListed)
    present += fmt::format("\n  and {} more", names.size() - kMaxNamesListed);
  throw Error(fmt::format("{} has no endpoint named {}", found.name, shell_word(*query.endpoint)), present);
}

// With some events missing, the time that they would have shown lands on innocent code.
void withhold_causes(LatencyReport& report) {
  for (EndpointLatency& endpoint : report.endpoints) {
    endpoint.verdict = std::max(endpoint.verdict, Verdict::no_clear_cause);
    endpoint.causes.clear();
    endpoint.slower_speed.reset();
    endpoint.next_cause = endpoint.most_time = std::nullopt;
    for (SlowRequest& request : endpoint.slowest) request.parts.clear();
    for (ReplicaLatency& replica : endpoint.replicas) {
      if (replica.difference) replica.difference->cause.reset();
    }
  }
  std::ranges::stable_sort(report.endpoints, {}, [](const EndpointLatency& each) {
    return std::pair(each.verdict, -each.percentiles.p99);
  });
}

}  // namespace

go::TracerOptions tracer_options(const LatencyQuery& query) {
  go::TracerOptions options{.mode = query.handler ? go::RequestMode::http : query.mode,
                            .handler = query.handler};
  if (query.is_frugal) options.max_spans = kFrugalSpans;
  return options;
}

LatencyAnswer explain_latency(const RequestSource& source, const LatencyQuery& query, StackTable& stacks,
                              Warnings& warnings) {
  LatencyCollector collector(stacks, warnings,
                             query.is_frugal ? kFrugalSampleBytes : LatencyCollector::kDefaultSampleBytes);
  return explain_latency(source, query, collector, stacks, warnings);
}

LatencyAnswer explain_latency(const RequestSource& source, const LatencyQuery& query,
                              LatencyCollector& collector, StackTable& stacks, Warnings& warnings) {
  FoundRequests found = source(tracer_options(query), stacks, collector);
  check_endpoints(found, query, [&](EndpointId id) { return collector.find(id) != nullptr; });
  Warnings about_causes;
  LatencyReport report = rank_endpoints(collector, found.catalog, query.endpoint,
                                        found.tracing.can_explain ? warnings : about_causes);
  for (EndpointLatency& endpoint : report.endpoints)
    endpoint.replicas =
        compare_replicas(endpoint.name, *collector.find(endpoint.id), found.replicas, collector.chains());
  report.is_of_runs = query.handler.has_value();
  if (report.is_of_runs) warnings.add(Warning::handler_runs);
  if (!found.tracing.can_explain) withhold_causes(report);
  if (const auto& cost = found.tracing.cost) allow_for_tracing(*cost, report, warnings);
  std::ranges::stable_partition(report.endpoints, &EndpointLatency::has_finding);
  return {std::move(found), std::move(report)};
}

RequestAnswer explain_request(const RequestSource& source, const LatencyQuery& query,
                              const WantedRequest& wanted, StackTable& stacks) {
  RequestPicker picker(wanted);
  const FoundRequests found = source(tracer_options(query), stacks, picker);
  if (!found.tracing.can_explain) {
    throw Error(found.name + " lacks the events that a request's path is made of",
                "Leave out --request for its percentiles, and for what to record.");
  }
  if (std::optional<RequestDetail> detail = picker.pick(found.catalog, stacks, query.endpoint))
    return {found.runtime, std::move(*detail)};
  check_endpoints(found, query, [&](EndpointId each) { return picker.has_requests(each); });
  throw Error(
      fmt::format("{} has no complete request with the id {}{}", found.name,
                  wanted.id.value_or(RequestId{}).to_string(), query.endpoint ? " at that endpoint" : ""),
      "Ids belong to one capture. Take one from longpole latency on this file, or use --request slowest.");
}

}  // namespace longpole
