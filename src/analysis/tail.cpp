#include "analysis/tail.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

namespace longpole {
namespace {

constexpr std::uint64_t kLeastTail = 10;
constexpr std::size_t kMaxCauses = 10;
constexpr double kLeastShare = 0.02;
constexpr std::size_t kPartsOfASlowRequest = 3;

// The verdict's rule.
constexpr Nanos kLeastExcess = kMillisecond;
constexpr double kLeastOfMedian = 0.2;
constexpr double kLeastClearShare = 0.25;
constexpr std::uint64_t kLeastTailRequests = 3;

using Requests = std::vector<WeightedRequest>;

// The slowest 2%, but at least ten and at most a fifth.
std::uint64_t tail_size(std::uint64_t count) {
  return std::max<std::uint64_t>(1, std::min(std::max(rank_of_percentile(count, 2), kLeastTail), count / 5));
}

// Those between two ranks. One that stands for many may be partly inside.
Requests between(const Requests& sorted, double from, double to) {
  Requests inside;
  double rank = 0;
  for (const auto& [summary, weight] : sorted) {
    const double overlap = std::min(rank + weight, to) - std::max(rank, from);
    if (overlap > 1e-6) inside.push_back({summary, overlap});
    rank += weight;
  }
  return inside;
}

Nanos p99_after_removing(const Suspect* suspect, const Requests& requests, std::uint64_t count) {
  std::vector<std::pair<Nanos, double>> durations;
  for (const auto& [summary, weight] : requests) {
    durations.emplace_back(summary->duration - (suspect == nullptr ? 0 : suspect->gain_in(*summary)), weight);
  }
  std::ranges::sort(durations);
  double below = static_cast<double>(rank_of_percentile(count, 99)) - 1e-6;
  for (const auto& [duration, weight] : durations) {
    below -= weight;
    if (below <= 0) return duration;
  }
  return durations.back().first;
}

class TailExplainer {
 public:
  TailExplainer(Requests requests, const Percentiles& percentiles)
      : all_(std::move(requests)), percentiles_(percentiles) {
    std::ranges::stable_sort(all_, {}, [](const WeightedRequest& each) { return each.summary->duration; });
    const auto count = static_cast<double>(percentiles.count);
    tail_ = between(all_, count - static_cast<double>(tail_size(percentiles.count)), count);
  }

  [[nodiscard]] const Percentiles& percentiles() const { return percentiles_; }

  // A handful of requests has no typical one.
  [[nodiscard]] TimeProfile typical() const {
    const auto count = static_cast<double>(percentiles_.count);
    return percentiles_.count < 4 ? TimeProfile{} : mean_profile(between(all_, count / 4, count * 3 / 4));
  }

  // Chains seen only outside the tail are there too, with no time, so that a cause's removal covers them.
  [[nodiscard]] TimeProfile slow() const {
    TimeProfile profile = mean_profile(tail_, percentiles_.p99);
    for (const WeightedRequest& request : all_) {
      for (const auto& part : request.summary->parts) profile.try_emplace(part.chain, 0);
    }
    return profile;
  }

  [[nodiscard]] Cause weigh(const Suspect& suspect, Nanos endpoint_excess) const {
    // A request may do one thing instead of another, so one cause can exceed the net difference.
    Cause cause{suspect.blame, std::min<Nanos>(std::llround(suspect.excess), endpoint_excess)};
    cause.share = static_cast<double>(cause.excess) / static_cast<double>(endpoint_excess);

    double affected = 0;
    double clearest = -1;
    for (const auto& [summary, weight] : tail_) {
      const auto time = static_cast<double>(suspect.time_in(*summary));
      if (time - suspect.typical >= suspect.excess / 4) affected += weight;
      const double scaled =
          time / static_cast<double>(std::max({summary->duration, percentiles_.p99, Nanos{1}}));
      if (scaled > clearest) cause.example = summary->id;
      clearest = std::max(clearest, scaled);
    }
    cause.tail_requests = std::max<std::uint64_t>(1, std::llround(affected));

    // As a ratio within the sample, whose own p99 is a little off the true one.
    const auto before =
        static_cast<double>(std::max<Nanos>(1, p99_after_removing(nullptr, all_, percentiles_.count)));
    const auto after = static_cast<double>(p99_after_removing(&suspect, all_, percentiles_.count));
    cause.p99_without = std::llround(static_cast<double>(percentiles_.p99) * after / before);
    return cause;
  }

 private:
  Requests all_;
  Requests tail_;
  Percentiles percentiles_;
};

TailExplainer pool(std::span<const EndpointRecord* const> records) {
  Requests requests;
  Distribution durations;
  for (const EndpointRecord* record : records) {
    durations.add(record->durations);
    std::ranges::copy(record->sample.weighted(), std::back_inserter(requests));
  }
  return {std::move(requests), durations.percentiles()};
}

Verdict judge(const std::vector<Cause>& causes, const Percentiles& percentiles) {
  if (percentiles.count < kEnoughRequests) return Verdict::too_few_requests;
  if (causes.empty()) return Verdict::no_clear_cause;
  const Cause& first = causes.front();
  const bool is_clear =
      first.excess >= kLeastExcess && first.share >= kLeastClearShare &&
      static_cast<double>(first.excess) >= kLeastOfMedian * static_cast<double>(percentiles.p50) &&
      first.tail_requests >= kLeastTailRequests;
  return is_clear ? Verdict::cause_found : Verdict::no_clear_cause;
}

SlowRequest explain_alone(const RequestSummary& request, const SuspectFinder& finder) {
  SlowRequest slow{request.id, request.start, request.duration, {}};
  const WeightedRequest alone{&request, 1};
  const std::vector<Suspect> suspects = finder.compare(mean_profile({&alone, 1}));
  for (const Suspect& suspect : suspects) {
    if (slow.parts.size() == kPartsOfASlowRequest || suspect.excess < suspects.front().excess / 10) break;
    slow.parts.push_back({suspect.blame, suspect.time_in(request)});
  }
  return slow;
}

}  // namespace

EndpointLatency explain_tail(std::string name, const EndpointRecord& own,
                             std::span<const EndpointRecord* const> baseline, const ChainTable& chains,
                             const FunctionSet& helpers) {
  EndpointLatency endpoint{std::move(name), own.durations.percentiles()};
  std::vector<const EndpointRecord*> records{&own};
  records.insert(records.end(), baseline.begin(), baseline.end());
  const TailExplainer tail = pool(records);
  const Percentiles& pooled = tail.percentiles();
  if (!baseline.empty()) endpoint.baseline = {{}, pooled};

  const TimeProfile slow = tail.slow();
  const TimeProfile typical = tail.typical();
  const SuspectFinder finder(chains, helpers, typical, endpoint.name);
  endpoint.tail_size = tail_size(pooled.count);
  endpoint.excess = std::max<Nanos>(0, std::llround(total_of(slow) - total_of(typical)));
  for (const Suspect& suspect : endpoint.excess > 0 ? finder.compare(slow) : std::vector<Suspect>()) {
    if (endpoint.causes.size() == kMaxCauses ||
        suspect.excess < kLeastShare * static_cast<double>(endpoint.excess))
      break;
    endpoint.causes.push_back(tail.weigh(suspect, endpoint.excess));
  }
  endpoint.verdict = judge(endpoint.causes, pooled);

  // Of a request that is hardly slower than the rest, the difference is noise; where its time went is not.
  const SuspectFinder absolute(chains, helpers, {}, endpoint.name);
  for (const RequestSummary& request : own.sample.slowest()) {
    endpoint.slowest.push_back(
        explain_alone(request, 2 * request.duration > 3 * pooled.p50 ? finder : absolute));
  }
  return endpoint;
}

EndpointProfiles profile_endpoint(std::span<const EndpointRecord* const> records) {
  const TailExplainer tail = pool(records);
  return {tail.percentiles(), tail.typical(), tail.slow()};
}

SlowRequest explain_path(const RequestDetail& detail, const StackTable& stacks) {
  Warnings none;
  ChainTable chains(stacks, none);
  const FunctionSet helpers = find_helpers(stacks);
  return explain_alone(summarize_request(detail.request, detail.path, chains),
                       SuspectFinder(chains, helpers, {}, detail.endpoint));
}

}  // namespace longpole
