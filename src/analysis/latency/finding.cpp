#include "analysis/latency/finding.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

using LongPoll = EndpointLatency::LongPoll;

// A slower speed that is common is what the endpoint's users meet, even if the median is of the faster one.
Nanos usual_duration(const EndpointLatency& endpoint) {
  if (endpoint.baseline) return endpoint.baseline->pooled.p50;
  const bool is_two_speeds = endpoint.slower_speed && endpoint.verdict != Verdict::cause_found;
  return is_two_speeds ? endpoint.slower_speed->slower : endpoint.percentiles.p50;
}

Nanos first_excess(const EndpointLatency& endpoint) {
  return endpoint.verdict == Verdict::cause_found && endpoint.long_poll != LongPoll::yes
             ? endpoint.causes.front().excess
             : 0;
}

bool is_rival(Nanos time, Nanos first) {
  return static_cast<double>(time) >= kShareOfARival * static_cast<double>(first);
}

bool is_trifling(Nanos excess, const EndpointLatency& beside) {
  return beside.long_poll == LongPoll::no && beside.percentiles.count >= kFewestForATypicalOne &&
         usual_duration(beside) > excess * (excess < kHostNoise ? kTimesANoisyTail : kTimesATriflingTail);
}

bool is_avoidable(const Blame& blame) {
  return traits_of(blame.wait_on).is_avoidable || blame.hold || blame.calls.are_many;
}

Nanos costly_time(const EndpointLatency& endpoint) {
  const SlowRequest::Part* part = costly_part(endpoint);
  return part == nullptr || endpoint.long_poll != LongPoll::no ? 0 : part->time;
}

// One recording cannot say which endpoint has changed. The slowest may always wait that long for its
// dependency, while a faster one is several times slower than it need be.
bool is_worth_adding(const EndpointLatency& costly, const LatencyFinding& finding,
                     const LatencyReport& report) {
  const Nanos time = costly_time(costly);
  const Nanos slowest = usual_duration(report.endpoints[finding.slowest]);
  if (time == 0 || slowest > time * kTimesATriflingTail) return false;
  const Blame* told = blame_of(finding, report);
  if (told == nullptr || !told->names_code()) return true;
  if (costly_part(costly)->blame.is_same_cause(*told)) return false;
  if (finding.basis == LatencyFinding::Basis::tail)
    return is_rival(time, first_excess(report.endpoints[finding.endpoint]));
  return !is_avoidable(*told) || is_rival(time, slowest);
}

// An overload comes first, unless more requests are stuck elsewhere than it has queued.
LatencyFinding backlog_finding(const LatencyReport& report) {
  const std::vector<EndpointLatency>& endpoints = report.endpoints;
  const auto stuck = [](const EndpointLatency& each) { return each.is_stuck() ? each.unfinished->count : 0; };
  // Once some hold every thread, others wait at any await, or for their turn. So the clearest fault leads.
  auto first = std::ranges::max_element(endpoints, {}, [&](const EndpointLatency& each) {
    if (each.stuck_cause() == nullptr) return std::tuple(false, false, false, stuck(each));
    const Blame& blame = each.stuck_cause()->blame;
    const bool is_own = blame.frame != StackId::none && !traits_of(blame.kind).strikes_by_chance();
    return std::tuple(blame.is_deadlock(), is_own && blame.wait_on != WaitOn::await, is_own, stuck(each));
  });
  const bool is_overload = report.overload && report.overload->growth >= stuck(*first);
  if (is_overload)
    first = std::ranges::find(endpoints, report.overload.value().endpoints.front(), &EndpointLatency::id);

  const auto place = static_cast<std::size_t>(first - endpoints.begin());
  LatencyFinding finding{
      is_overload ? LatencyFinding::Basis::overload : LatencyFinding::Basis::unfinished, place, {}, place};
  const Blame* blame = blame_of(finding, report);
  for (std::size_t index = 0; index < endpoints.size(); ++index) {
    const EndpointLatency& other = endpoints[index];
    const bool is_hurt = is_overload ? std::ranges::count(report.overload.value().endpoints, other.id) > 0
                                     : other.stuck_cause() != nullptr && blame != nullptr &&
                                           is_same_standstill(other.stuck_cause()->blame, *blame);
    if (index != place && is_hurt) finding.also_hurt.push_back(index);
  }
  return finding;
}

}  // namespace

// Each side of a deadlock is blamed for its own requests.
bool is_same_standstill(const Blame& one, const Blame& other) {
  const auto sides_of = [](const Blame& blame) {
    return std::minmax(blame.chain.back().stack, blame.chain.end()[-2].stack);
  };
  if (one.is_deadlock() && other.is_deadlock()) return sides_of(one) == sides_of(other);
  return one.is_same_cause(other);
}

LatencyFinding finding_of(const LatencyReport& report) {
  if (report.has_backlog()) return backlog_finding(report);
  const std::vector<EndpointLatency>& endpoints = report.endpoints;
  const auto place_of_most = [&](auto measure) {
    return static_cast<std::size_t>(std::ranges::max_element(endpoints, {}, measure) - endpoints.begin());
  };
  const std::size_t slowest = place_of_most([](const EndpointLatency& each) {
    return std::tuple(each.long_poll != LongPoll::yes, each.percentiles.count >= kFewestForATypicalOne,
                      usual_duration(each));
  });
  // A cause that names code says more than a slightly larger one that does not.
  const std::size_t worst = place_of_most([](const EndpointLatency& each) {
    const Nanos size = first_excess(each);
    return size > 0 && !each.causes.front().blame.names_code() ? size / 2 : size;
  });
  const Nanos excess = first_excess(endpoints[worst]);
  // What every request loses counts for more than a small tail of about that size.
  const std::size_t costliest = place_of_most(costly_time);
  const Nanos costly = costly_time(endpoints[costliest]);
  const bool is_outdone = excess < kHostNoise && is_rival(costly, excess);
  const bool is_tail =
      excess > 0 && (slowest == worst || !(is_outdone || is_trifling(excess, endpoints[slowest])));
  LatencyFinding finding{.basis = is_tail ? LatencyFinding::Basis::tail : LatencyFinding::Basis::typical,
                         .endpoint = is_tail ? worst : slowest,
                         .slowest = slowest};
  if (is_worth_adding(endpoints[costliest], finding, report)) {
    finding.beside = costliest;
    // Of two that are about as slow, the one with something to change goes first.
    if (!is_tail && costly_time(endpoints[slowest]) == 0 && !endpoints[slowest].typical.empty() &&
        2 * usual_duration(endpoints[costliest]) >= usual_duration(endpoints[slowest]))
      std::swap(finding.endpoint, *finding.beside);
  }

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
  return own.is_same_cause(other) ||
         (own.frame == StackId::none && own.kind == other.kind && own.service() == other.service());
}

const SlowRequest::Part* leading_part(const EndpointLatency& endpoint) {
  for (const SlowRequest::Part& part : endpoint.typical) {
    if (!is_rival(part.time, endpoint.typical.front().time)) break;
    if (is_avoidable(part.blame)) return &part;
  }
  return endpoint.typical.empty() ? nullptr : &endpoint.typical.front();
}

const SlowRequest::Part* costly_part(const EndpointLatency& endpoint) {
  const SlowRequest::Part* part = leading_part(endpoint);
  if (part == nullptr || endpoint.percentiles.count < kFewestForACostlyPart) return nullptr;
  const bool is_large = part->time >= kLeastCostlyPart && 2 * part->time >= endpoint.typical_time;
  return is_large && part->blame.names_code() && (is_avoidable(part->blame) || is_on_cpu(part->blame.kind))
             ? part
             : nullptr;
}

const Blame* blame_of(const LatencyFinding& finding, const LatencyReport& report) {
  const EndpointLatency& endpoint = report.endpoints[finding.endpoint];
  if (finding.basis == LatencyFinding::Basis::tail) return &endpoint.causes.front().blame;
  if (finding.basis != LatencyFinding::Basis::typical) {
    const std::vector<Cause>& causes = finding.basis == LatencyFinding::Basis::overload
                                           ? report.overload.value().causes
                                           : endpoint.unfinished.value().causes;
    return causes.empty() ? nullptr : &causes.front().blame;
  }
  if (endpoint.slower_speed && endpoint.verdict != Verdict::cause_found) return &endpoint.slower_speed->blame;
  return endpoint.typical.empty() ? nullptr : &leading_part(endpoint)->blame;
}

}  // namespace longpole
