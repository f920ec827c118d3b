#include "analysis/latency/finding.h"

#include <algorithm>
#include <utility>

#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

// A slower speed that is common is what the endpoint's users meet, even if the median is of the faster one.
Nanos usual_duration(const EndpointLatency& endpoint) {
  if (endpoint.baseline) return endpoint.baseline->pooled.p50;
  const bool is_two_speeds = endpoint.slower_speed && endpoint.verdict != Verdict::cause_found;
  return is_two_speeds ? endpoint.slower_speed->slower : endpoint.percentiles.p50;
}

Nanos first_excess(const EndpointLatency& endpoint) {
  return endpoint.verdict == Verdict::cause_found ? endpoint.causes.front().excess : 0;
}

bool is_trifling(Nanos excess, const EndpointLatency& beside) {
  return beside.percentiles.count >= kFewestForATypicalOne &&
         usual_duration(beside) > excess * (excess < kHostNoise ? kTimesANoisyTail : kTimesATriflingTail);
}

}  // namespace

LatencyFinding finding_of(const LatencyReport& report) {
  const std::vector<EndpointLatency>& endpoints = report.endpoints;
  const auto place_of_most = [&](auto measure) {
    return static_cast<std::size_t>(std::ranges::max_element(endpoints, {}, measure) - endpoints.begin());
  };
  const std::size_t slowest = place_of_most([](const EndpointLatency& each) {
    return std::pair(each.percentiles.count >= kFewestForATypicalOne, usual_duration(each));
  });
  // A cause that names code says more than a slightly larger one that does not.
  const std::size_t worst = place_of_most([](const EndpointLatency& each) {
    const Nanos size = first_excess(each);
    return size > 0 && !each.causes.front().blame.names_code() ? size / 2 : size;
  });
  const Nanos excess = first_excess(endpoints[worst]);
  const bool is_tail = excess > 0 && (slowest == worst || !is_trifling(excess, endpoints[slowest]));
  LatencyFinding finding{is_tail ? LatencyFinding::Basis::tail : LatencyFinding::Basis::typical,
                         is_tail ? worst : slowest,
                         {},
                         slowest};

  const Blame* blame = blame_of(finding, report);
  const auto is_hurt = [&](const EndpointLatency& other) {
    if (is_tail) return has_same_cause(other, endpoints[worst]);
    return !other.typical.empty() && other.typical.front().blame.is_same_cause(*blame) &&
           !is_trifling(other.typical.front().time, endpoints[slowest]);
  };
  for (std::size_t index = 0; blame != nullptr && index < endpoints.size(); ++index) {
    if (index != finding.endpoint && is_hurt(endpoints[index])) finding.also_hurt.push_back(index);
  }
  return finding;
}

// Where samples are few, they show who takes the CPUs in some endpoints' slow requests only.
bool has_same_cause(const EndpointLatency& one, const EndpointLatency& told) {
  if (first_excess(one) == 0 || first_excess(told) == 0) return false;
  const Blame& own = one.causes.front().blame;
  const Blame& other = told.causes.front().blame;
  return own.is_same_cause(other) || (own.frame == StackId::none && own.kind == other.kind);
}

const SlowRequest::Part* leading_part(const EndpointLatency& endpoint) {
  for (const SlowRequest::Part& part : endpoint.typical) {
    if (static_cast<double>(part.time) < kShareOfARival * static_cast<double>(endpoint.typical.front().time))
      break;
    if (traits_of(part.blame.wait_on).is_avoidable || part.blame.hold || part.blame.calls.are_many)
      return &part;
  }
  return endpoint.typical.empty() ? nullptr : &endpoint.typical.front();
}

const Blame* blame_of(const LatencyFinding& finding, const LatencyReport& report) {
  const EndpointLatency& endpoint = report.endpoints[finding.endpoint];
  if (finding.basis == LatencyFinding::Basis::tail) return &endpoint.causes.front().blame;
  if (endpoint.slower_speed && endpoint.verdict != Verdict::cause_found) return &endpoint.slower_speed->blame;
  return endpoint.typical.empty() ? nullptr : &leading_part(endpoint)->blame;
}

}  // namespace longpole
