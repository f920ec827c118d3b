#include "recorder/latency_watch.h"

#include <fmt/format.h>

namespace longpole {
namespace {

// A request that ends soon is worth waiting for: only then does the trace say who it was waiting for.
constexpr Nanos kGrace = 800 * kMillisecond;
constexpr std::uint64_t kHttpPerBackgroundTask = 10;

}  // namespace

void LatencyWatch::name_endpoint(EndpointId endpoint, std::string_view name, RequestOrigin origin) {
  if (index_of(endpoint) >= endpoints_.size()) endpoints_.resize(index_of(endpoint) + 1);
  const auto own = rules_.slower_than_at.find(name);
  const bool has_own = own != rules_.slower_than_at.end();
  endpoints_[index_of(endpoint)] = {std::string(name), origin, has_own ? own->second : rules_.slower_than,
                                    has_own};
}

bool LatencyWatch::offer(const Request& request) {
  const Watched& endpoint = endpoints_.at(index_of(request.endpoint));
  ++completed_.at(index_of(endpoint.origin));
  if (request.duration() <= endpoint.limit && overdue_.empty()) return false;
  const auto seen = overdue_.extract({request.id.subject, request.id.ordinal});
  if (request.duration() > endpoint.limit && (seen.empty() || !seen.mapped().was_reported))
    report(request, false);
  return false;
}

bool LatencyWatch::offer_unfinished(const Request& so_far, bool trace_has_ended) {
  if (so_far.duration() <= endpoints_.at(index_of(so_far.endpoint)).limit) return false;
  if (overdue_.size() >= kMaxOverdue) overdue_.erase(overdue_.begin());
  Overdue& seen =
      overdue_.try_emplace({so_far.id.subject, so_far.id.ordinal}, Overdue{so_far.end}).first->second;
  if (!seen.was_reported && (trace_has_ended || so_far.end - seen.first_seen >= kGrace)) {
    seen.was_reported = true;
    report(so_far, true);
  }
  return false;
}

LatencyWatch::Findings LatencyWatch::take_findings() {
  return std::exchange(findings_, {});
}

// A Go service with tasks shows each request twice, and tasks may also be background jobs or a request's
// steps.
bool LatencyWatch::stands_for_requests(const Watched& endpoint) const {
  const std::uint64_t tasks = completed_.at(index_of(RequestOrigin::task));
  const std::uint64_t http = completed_.at(index_of(RequestOrigin::http));
  const bool has_task_for_each = tasks > 0 && tasks * kHttpPerBackgroundTask >= http;
  switch (endpoint.origin) {
    case RequestOrigin::task: return has_task_for_each || http == 0;
    case RequestOrigin::http: return !has_task_for_each;
    case RequestOrigin::subtask: break;
  }
  return tasks + http == 0;
}

void LatencyWatch::report(const Request& request, bool is_unfinished) {
  const Watched& endpoint = endpoints_[index_of(request.endpoint)];
  if (!endpoint.has_own_limit && !stands_for_requests(endpoint)) return;
  ++findings_.count;
  if (findings_.worst && findings_.worst->slow.value().request.duration() >= request.duration()) return;
  findings_.worst = {TriggerKind::latency, request.end,
                     fmt::format("{} {} {}, over its limit of {}", endpoint.name,
                                 is_unfinished ? "was still running after" : "took",
                                 format_duration(request.duration()), format_duration(endpoint.limit)),
                     SlowRequestSighting{request, endpoint.name, endpoint.origin, is_unfinished, origin_}};
}

}  // namespace longpole
