#include "recorder/triggers/latency_watch.h"

#include <fmt/format.h>

#include "output/export/metrics_page.h"

namespace longpole {
namespace {

// An overdue request gets this long to end, since only then does the trace say what it was waiting for.
constexpr Nanos kGrace = 800 * kMillisecond;

}  // namespace

void LatencyWatch::name_endpoint(EndpointId endpoint, std::string_view name) {
  if (index_of(endpoint) >= endpoints_.size()) endpoints_.resize(index_of(endpoint) + 1);
  const auto own = rules_.slower_than_at.find(name);
  const bool has_own = own != rules_.slower_than_at.end();
  endpoints_[index_of(endpoint)] = {std::string(name), has_own ? own->second : rules_.slower_than, has_own,
                                    label_value(name)};
  if (check_ != nullptr) check_->see(name, false, monotonic_now());
}

bool LatencyWatch::offer(const Request& request) {
  Watched& endpoint = endpoints_.at(index_of(request.endpoint));
  if (!request.is_background) {
    if (meter_ != nullptr) meter_->count(endpoint.label, request);
    if (check_ != nullptr && !std::exchange(endpoint.was_listed, true))
      check_->see(endpoint.name, true, monotonic_now());
  }
  if (request.duration() <= endpoint.limit && overdue_.empty()) return false;
  const auto seen = overdue_.extract({request.id.subject, request.id.ordinal});
  if (request.duration() > endpoint.limit && (seen.empty() || !seen.mapped().was_reported)) report(request);
  return false;
}

bool LatencyWatch::offer_partial(const Request& request) {
  if (request.is_unfinished && request.endpoint != kUnknownEndpoint) follow_overdue(request, true);
  return false;
}

void LatencyWatch::follow_overdue(const Request& so_far, bool trace_has_ended) {
  const Watched& endpoint = endpoints_.at(index_of(so_far.endpoint));
  // What was already waiting for an event when recording began may be a stream, whose start was not seen.
  if (so_far.duration() <= endpoint.limit ||
      (so_far.began_earlier && so_far.may_await_event && !endpoint.has_own_limit))
    return;
  if (overdue_.size() >= kMaxOverdue) overdue_.erase(overdue_.begin());
  Overdue& seen =
      overdue_.try_emplace({so_far.id.subject, so_far.id.ordinal}, Overdue{so_far.end}).first->second;
  if (!seen.was_reported && (trace_has_ended || so_far.end - seen.first_seen >= kGrace)) {
    seen.was_reported = true;
    Request request = so_far;
    request.is_unfinished = true;
    report(request);
  }
}

LatencyWatch::Findings LatencyWatch::take_findings() {
  return std::exchange(findings_, {});
}

void LatencyWatch::report(const Request& request) {
  const Watched& endpoint = endpoints_[index_of(request.endpoint)];
  if (!endpoint.has_own_limit && request.is_background) return;
  ++findings_.count;
  if (findings_.worst && findings_.worst->slow.value().request.duration() >= request.duration()) return;
  findings_.worst = {TriggerKind::latency, request.end,
                     fmt::format("{} {} {}, over its limit of {}", endpoint.name,
                                 request.is_unfinished ? "was still running after" : "took",
                                 format_duration(request.duration()), format_duration(endpoint.limit)),
                     SlowRequestSighting{request, endpoint.name, origin_}};
}

}  // namespace longpole
