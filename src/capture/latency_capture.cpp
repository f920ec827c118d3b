#include "capture/latency_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "analysis/endpoint_ranking.h"
#include "analysis/request_picker.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/go_trace_capture.h"
#include "capture/nettrace_requests.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxNamesListed = 30;

TraceExtent find_requests(Input& input, const LatencyQuery& query, StackTable& stacks, RequestSink& sink,
                          RequestCatalog& catalog, TracingReport& tracing) {
  if (runtime_of(input) == Runtime::dotnet) {
    if (query.mode == go::RequestMode::tasks) {
      throw UsageError("a .NET service has no trace tasks",
                       "Leave out --requests: its requests come from ASP.NET Core.");
    }
    NettraceRequests found = read_nettrace_requests(input, stacks, sink);
    catalog = std::move(found.catalog);
    tracing = std::move(found.tracing);
    return found.extent;
  }
  return read_go_trace(input, *go::trace_requests({query.mode}, stacks, sink, catalog, input.warnings()));
}

[[noreturn]] void explain_no_requests(const Input& input, const LatencyQuery& query,
                                      const RequestCatalog& catalog, const TraceExtent& extent) {
  const char* wanted = "trace task or net/http request";
  std::string next_step =
      "Capture while the service has traffic. If it does not serve through net/http, open one runtime/trace "
      "task "
      "for each request.";
  if (query.mode != go::RequestMode::automatic) {
    wanted = query.mode == go::RequestMode::tasks ? "trace task" : "net/http request";
    next_step = "Leave out --requests to look for both tasks and net/http requests.";
  }
  std::string cause = fmt::format("no requests: {} holds no complete {} in its {}", input.name(), wanted,
                                  format_duration(extent.duration));
  if (catalog.partial_requests > 0) {
    cause += fmt::format("; {} began or ended outside it", with_commas(catalog.partial_requests));
    next_step += " A request longer than the trace needs a longer --duration.";
  }
  throw Error(cause, next_step);
}

void check_endpoints(const Input& input, const LatencyQuery& query, const RequestCatalog& catalog,
                     const TraceExtent& extent, const std::function<bool(EndpointId)>& has_requests) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < catalog.endpoints.size(); ++index) {
    const Endpoint& endpoint = catalog.endpoints[index];
    if (endpoint.listed && has_requests(id_at<EndpointId>(index))) names.push_back(endpoint.name);
  }
  if (names.empty()) explain_no_requests(input, query, catalog, extent);
  if (!query.endpoint || std::ranges::count(names, *query.endpoint) > 0) return;

  std::ranges::sort(names);
  std::string present = "Give --endpoint one of these:";
  for (std::size_t index = 0; index < std::min(names.size(), kMaxNamesListed); ++index) {
    present += "\n  " + shell_word(names[index]);
  }
  if (names.size() > kMaxNamesListed)
    present += fmt::format("\n  and {} more", names.size() - kMaxNamesListed);
  throw Error(fmt::format("{} has no endpoint named {}", input.name(), shell_word(*query.endpoint)), present);
}

// With some events missing, the time that they would have shown lands on innocent code.
void withhold_causes(LatencyReport& report) {
  for (EndpointLatency& endpoint : report.endpoints) {
    endpoint.verdict = std::max(endpoint.verdict, Verdict::no_clear_cause);
    endpoint.causes.clear();
    for (SlowRequest& request : endpoint.slowest) request.parts.clear();
  }
  std::ranges::stable_sort(report.endpoints, {}, [](const EndpointLatency& each) {
    return std::pair(each.verdict, -each.percentiles.p99);
  });
}

}  // namespace

Runtime runtime_of(const Input& input) {
  return input.format() == Format::nettrace ? Runtime::dotnet : Runtime::go;
}

LatencyAnswer explain_latency(Input& input, const LatencyQuery& query, StackTable& stacks) {
  LatencyCollector collector(stacks, input.warnings());
  RequestCatalog catalog;
  TracingReport tracing;
  const TraceExtent extent = find_requests(input, query, stacks, collector, catalog, tracing);
  check_endpoints(input, query, catalog, extent,
                  [&](EndpointId id) { return collector.find(id) != nullptr; });
  Warnings about_causes;
  LatencyReport report = rank_endpoints(collector, catalog, query.endpoint,
                                        tracing.can_explain ? input.warnings() : about_causes);
  if (!tracing.can_explain) withhold_causes(report);
  return {extent, std::move(report), std::move(tracing)};
}

RequestDetail explain_request(Input& input, const LatencyQuery& query, std::optional<RequestId> id,
                              StackTable& stacks) {
  RequestPicker picker(id);
  RequestCatalog catalog;
  TracingReport tracing;
  const TraceExtent extent = find_requests(input, query, stacks, picker, catalog, tracing);
  if (!tracing.can_explain) {
    throw Error(input.name() + " lacks the events that a request's path is made of",
                "Leave out --request for its percentiles, and for what to record.");
  }
  std::optional<RequestDetail> detail = picker.pick(catalog, stacks, query.endpoint);
  if (detail) return std::move(*detail);
  check_endpoints(input, query, catalog, extent, [&](EndpointId each) { return picker.has_requests(each); });
  throw Error(
      fmt::format("{} has no complete request with the id {}{}", input.name(),
                  id.value_or(RequestId{}).to_string(), query.endpoint ? " at that endpoint" : ""),
      "Ids belong to one capture. Take one from longpole latency on this file, or use --request slowest.");
}

}  // namespace longpole
