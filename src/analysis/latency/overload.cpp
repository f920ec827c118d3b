#include "analysis/latency/overload.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>

#include "analysis/latency/unfinished.h"
#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

// An endpoint with less of the growth is part of the overload only if its requests are slow too.
constexpr double kShareOfGrowthInAnEndpoint = 0.1;

constexpr double kLeastGrowthInABin = 0.1;

// The bins from `first` up to, but without, `end`.
struct BinRange {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] BinRange part(std::size_t index, std::size_t parts) const {
    return {first + (end - first) * index / parts, first + (end - first) * (index + 1) / parts};
  }
};

struct Traffic {
  double arrivals = 0;
  double ends = 0;
  double time_taken = 0;

  [[nodiscard]] double growth() const { return arrivals - ends; }
};

class OverloadFinder {
 public:
  explicit OverloadFinder(const StretchRecord& stretch) : stretch_(stretch) {}

  // The overload has no causes yet, and its endpoints may include kUnknownEndpoint.
  [[nodiscard]] std::optional<Overload> find(const std::vector<EndpointId>& endpoints) const {
    const BinRange rise = longest_rise(endpoints);
    // A trace may not show the ends of requests that began before it, and those are the first to finish.
    const EndpointId most_grown = std::ranges::max(endpoints, {}, [&](const EndpointId& each) {
      return traffic({&each, 1}, rise).growth();
    });
    BinRange with_ends = rise;
    while (with_ends.first < rise.end && traffic({&most_grown, 1}, {rise.first, with_ends.first}).ends == 0)
      ++with_ends.first;
    std::optional<Overload> found = judge(endpoints, with_ends);
    return found ? found : judge(endpoints, rise);
  }

  // For requests that are known to be in a queue. A server that gets no CPU takes them in by fits and starts,
  // so they are counted over the whole stretch.
  [[nodiscard]] std::optional<Overload> measure(std::vector<EndpointId> endpoints) const {
    const BinRange whole{stretch_.first_bin(), stretch_.last_bin() + 1};
    std::erase_if(endpoints, [&](const EndpointId& each) {
      return traffic({&each, 1}, whole).arrivals == 0 && each != kUnknownEndpoint;
    });
    const Traffic all = traffic(endpoints, whole);
    return all.ends > 0 && is_notable(all)
               ? std::optional(describe(std::move(endpoints), whole, stretch_.length()))
               : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<Overload> judge(std::vector<EndpointId> endpoints, BinRange rise) const {
    const Nanos length = static_cast<Nanos>(rise.end - rise.first) * stretch_.bin_width();
    if (length < kShortestOverload ||
        static_cast<double>(length) < kShareOfTraceOverloaded * static_cast<double>(stretch_.length()))
      return std::nullopt;
    const Traffic all = traffic(endpoints, rise);
    std::erase_if(endpoints, [&](const EndpointId& each) {
      return each != kUnknownEndpoint &&
             traffic({&each, 1}, rise).growth() < kShareOfGrowthInAnEndpoint * all.growth() &&
             !are_slow(traffic({&each, 1}, rise.part(1, 2)), all, length);
    });
    const Traffic own = traffic(endpoints, rise);
    if (!is_notable(own)) return std::nullopt;
    for (std::size_t quarter = 0; quarter < 4; ++quarter) {
      if (traffic(endpoints, rise.part(quarter, 4)).ends == 0 ||
          traffic(endpoints, rise.part(quarter / 2, 2)).growth() < kShareOfGrowthInAHalf * own.growth())
        return std::nullopt;
    }
    if (!are_slow(traffic(endpoints, rise.part(3, 4)), own, length)) return std::nullopt;

    return describe(std::move(endpoints), rise, length);
  }

  static bool is_notable(const Traffic& traffic) {
    return traffic.growth() >= std::max(kLeastGrowth, kLeastShareLeftOver * traffic.arrivals);
  }

  [[nodiscard]] Overload describe(std::vector<EndpointId> endpoints, BinRange rise, Nanos length) const {
    const Traffic own = traffic(endpoints, rise);
    std::ranges::stable_sort(endpoints, std::greater{}, [&](const EndpointId& each) {
      const Traffic one = traffic({&each, 1}, rise);
      return std::tuple(one.ends > 0, one.growth(), one.time_taken);
    });
    return Overload{std::move(endpoints), own.arrivals / in_seconds(length), own.ends / in_seconds(length),
                    length, static_cast<std::uint64_t>(own.growth())};
  }

  [[nodiscard]] Traffic traffic(std::span<const EndpointId> endpoints, BinRange range) const {
    Traffic sum;
    for (const EndpointId endpoint : endpoints) {
      const std::vector<StretchRecord::Bin>& bins = stretch_.flow_of(endpoint).bins;
      for (std::size_t at = range.first; at < std::min(range.end, bins.size()); ++at)
        sum = {sum.arrivals + bins[at].arrivals, sum.ends + bins[at].ends,
               sum.time_taken + bins[at].time_taken};
    }
    return sum;
  }

  // From a trough in the number of requests in flight to the peak that lies furthest above it. The bins at
  // the stretch's two ends are left out, since it covers only part of each.
  [[nodiscard]] BinRange longest_rise(std::span<const EndpointId> endpoints) const {
    BinRange best;
    double most = 0;
    std::size_t trough = stretch_.first_bin() + 1;
    double rise = 0;
    for (std::size_t at = trough; at < stretch_.last_bin(); ++at) {
      // A little is taken off each step, so that a level run does not count as the foot of the rise after it.
      rise = std::max(0.0, rise + traffic(endpoints, {at, at + 1}).growth() - kLeastGrowthInABin);
      if (rise == 0) trough = at + 1;
      if (rise > most) best = {trough, at + 1};
      most = std::max(most, rise);
    }
    return best;
  }

  // By Little's law, a request that joins the queue waits for as long as the queue took to arrive.
  static bool are_slow(const Traffic& finished, const Traffic& queued, Nanos length) {
    return finished.ends > 0 && finished.time_taken / finished.ends >= kShareOfQueueTime *
                                                                           static_cast<double>(length) *
                                                                           queued.growth() / queued.arrivals;
  }

  const StretchRecord& stretch_;
};

// A finished request's path leads through those ahead of it, to the work that they all wait for. Only where
// none has a path do the unfinished ones stand in.
std::vector<WeightedRequest> requests_in_overload(const Overload& overload, const StretchRecord& stretch,
                                                  const LatencyCollector& collector) {
  std::vector<WeightedRequest> requests;
  const auto add = [&](const std::vector<RequestSummary>& sample, std::uint64_t count) {
    for (const RequestSummary& each : sample)
      requests.push_back({&each, static_cast<double>(count) / static_cast<double>(sample.size())});
  };
  for (const EndpointId endpoint : overload.endpoints) {
    if (const EndpointRecord* record = collector.find(endpoint))
      std::ranges::copy(record->sample.weighted(), std::back_inserter(requests));
    add(stretch.flow_of(endpoint).late_sample, stretch.flow_of(endpoint).late_ends);
  }
  for (const EndpointId endpoint : requests.empty() ? overload.endpoints : std::vector<EndpointId>()) {
    for (const auto& [place, waiters] : stretch.flow_of(endpoint).waiters)
      add(waiters.sample, waiters.ages.size());
  }
  return requests;
}

bool waits_for_busy_cpus(const EndpointLatency& endpoint) {
  if (!endpoint.unfinished || endpoint.unfinished->causes.empty()) return false;
  const Blame& blame = endpoint.unfinished->causes.front().blame;
  return blame.kind == Kind::runnable && blame.chain.back().kind == Kind::running;
}

std::optional<Unfinished> queue_of(const StretchRecord::Flow& flow, const Overload& overload) {
  Unfinished queue{.causes = overload.causes, .is_queue = true};
  for (const auto& [place, waiters] : flow.waiters) {
    queue.count += waiters.ages.size();
    queue.began_earlier += waiters.began_earlier;
    queue.oldest = std::max(queue.oldest, waiters.oldest);
  }
  for (Cause& cause : queue.causes) cause.tail_requests = std::min(cause.tail_requests, queue.count);
  return queue.count == 0 ? std::nullopt : std::optional(queue);
}

}  // namespace

std::optional<Overload> find_overload(std::vector<EndpointLatency>& endpoints,
                                      const LatencyCollector& collector, const Blamer& blamer) {
  std::vector<EndpointId> judged{kUnknownEndpoint};
  for (const EndpointLatency& endpoint : endpoints) {
    if (endpoint.long_poll != EndpointLatency::LongPoll::yes) judged.push_back(endpoint.id);
  }
  std::optional<Overload> worst;
  const StretchRecord* where = nullptr;
  for (const auto& [replica, stretch] : collector.stretches()) {
    std::optional<Overload> found = OverloadFinder(stretch).find(judged);
    if (!found && std::ranges::any_of(endpoints, waits_for_busy_cpus))
      found = OverloadFinder(stretch).measure(judged);
    if (!found || (worst && worst->growth >= found->growth)) continue;
    worst = std::move(found);
    where = &stretch;
  }
  if (!worst) return std::nullopt;

  worst->causes =
      causes_of_all(requests_in_overload(*worst, *where, collector), "", collector.chains(), blamer);
  // That requests wait for a CPU says less than which code has the CPUs.
  std::ranges::stable_partition(
      worst->causes, [](const Cause& each) { return each.blame.names_code() || is_stop(each.blame.kind); });
  std::erase(worst->endpoints, kUnknownEndpoint);
  for (EndpointLatency& endpoint : endpoints) {
    if (std::ranges::count(worst->endpoints, endpoint.id) > 0)
      endpoint.unfinished = queue_of(where->flow_of(endpoint.id), *worst);
  }
  return worst;
}

}  // namespace longpole
