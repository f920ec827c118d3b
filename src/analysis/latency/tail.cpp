#include "analysis/latency/tail.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "analysis/latency/speeds.h"
#include "analysis/latency/verdict.h"

namespace longpole {
namespace {

constexpr std::size_t kPartsOfASlowRequest = 3;

using Requests = std::vector<WeightedRequest>;

std::uint64_t tail_size(std::uint64_t count) {
  return std::max<std::uint64_t>(1, std::min(std::max(rank_of_percentile(count, kTailPercent), kLeastTail),
                                             count / kRequestsPerTailRequest));
}

// The requests between two ranks. A sample that straddles either rank keeps only the weight that is inside.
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
    ceiling_ = tail_ceiling(all_, percentiles);
  }

  [[nodiscard]] const Percentiles& percentiles() const { return percentiles_; }

  [[nodiscard]] const Requests& all() const { return all_; }
  [[nodiscard]] const Requests& tail() const { return tail_; }

  [[nodiscard]] Nanos upper_quartile() const {
    const Requests inside = between(all_, 0, static_cast<double>(percentiles_.count) * kTypicalBand.to);
    return inside.empty() ? 0 : inside.back().summary->duration;
  }

  // Empty for fewer than four requests, since none of so few is typical.
  [[nodiscard]] TimeProfile typical(Band band = kTypicalBand) const {
    const auto count = static_cast<double>(percentiles_.count);
    if (percentiles_.count < 4) return {};
    return mean_profile(between(all_, count * band.from, count * band.to));
  }

  // Includes the chains seen only outside the tail, with zero time, so that predicting p99 without a
  // cause removes those too.
  [[nodiscard]] TimeProfile slow() const {
    TimeProfile profile = mean_profile(tail_, ceiling_);
    for (const WeightedRequest& request : all_) {
      for (const auto& part : request.summary->parts) profile.try_emplace(part.chain);
    }
    return profile;
  }

  [[nodiscard]] EndpointProfiles profiles() const { return {percentiles_, typical(), slow()}; }

  [[nodiscard]] Cause weigh(const Suspect& suspect, Nanos endpoint_excess) const {
    // A request may do one thing instead of another, so one cause can exceed the net difference.
    Cause cause{suspect.blame, std::min<Nanos>(std::llround(suspect.excess), endpoint_excess)};
    cause.share = static_cast<double>(cause.excess) / static_cast<double>(endpoint_excess);
    cause.backlog = std::min<Nanos>(std::llround(suspect.backlog), cause.excess);
    cause.stretched = std::min<Nanos>(std::llround(suspect.stretched), cause.excess);
    cause.estimated = std::min<Nanos>(std::llround(suspect.estimated), cause.excess);

    double affected = 0;
    double clearest = -1;
    for (const auto& [summary, weight] : tail_) {
      const auto [time, call_count] = suspect.described_in(*summary);
      if (suspect.affects(*summary)) affected += weight;
      if (CallCounts& calls = cause.blame.calls; calls.are_many)
        calls.most = std::max(calls.most, static_cast<std::uint64_t>(call_count));
      const double scaled = time / static_cast<double>(std::max({summary->duration, ceiling_, Nanos{1}}));
      if (scaled > clearest) cause.example = summary->id;
      clearest = std::max(clearest, scaled);
    }
    cause.tail_requests = std::max<std::uint64_t>(1, std::llround(affected));

    // The gain is applied as a ratio, since the sample's own p99 is a little off the true one.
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
  Nanos ceiling_ = 0;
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

// The result of comparing the slow requests with one band of faster ones.
struct Comparison {
  Nanos excess = 0;
  std::vector<Suspect> suspects;
  std::vector<Cause> causes;
  bool is_clear = false;
};

// `usual` is how long the requests in `finder`'s typical profile take.
Comparison compare_tail(const TailExplainer& tail, const SuspectFinder& finder, UsualTime usual) {
  const TimeProfile slow = tail.slow();
  Comparison result{std::max<Nanos>(0, std::llround(total_of(slow) - total_of(finder.typical())))};
  if (result.excess == 0) return result;
  result.suspects = finder.compare(slow, tail.tail());
  for (const Suspect& suspect : result.suspects) {
    if (result.causes.size() == kMaxCauses ||
        suspect.excess < kLeastShare * static_cast<double>(result.excess))
      break;
    result.causes.push_back(tail.weigh(suspect, result.excess));
  }
  result.is_clear =
      !result.causes.empty() && stands_out(result.causes.front(), result.suspects.front(), usual);
  return result;
}

std::optional<SlowRequest::Part> first_of(const std::vector<Suspect>& suspects) {
  if (suspects.empty()) return std::nullopt;
  return SlowRequest::Part{suspects.front().blame, std::llround(suspects.front().excess)};
}

// A cause that fills the tail hides smaller ones, so this ranks the requests that it did not affect.
std::optional<SlowRequest::Part> find_next_cause(const TailExplainer& tail, const Comparison& now,
                                                 const SuspectFinder& finder, UsualTime usual) {
  const Suspect& first = now.suspects.front();
  Requests spared;
  double count = 0;
  for (const WeightedRequest& request : tail.all()) {
    if (first.affects(*request.summary)) continue;
    spared.push_back(request);
    count += request.weight;
  }
  if (count < kEnoughRequests) return std::nullopt;
  Percentiles rest{.count = static_cast<std::uint64_t>(std::llround(count))};
  rest.p99 = p99_after_removing(nullptr, spared, rest.count);
  const Comparison then = compare_tail({std::move(spared), rest}, finder, usual);
  if (!then.is_clear) return std::nullopt;
  const Cause& next = then.causes.front();
  const auto is_shown = [&](const Cause& cause) {
    return cause.blame.is_same_cause(next.blame) && cause.share >= kShareOfAShownCause;
  };
  // A wait for a CPU is not reported, since it may be only an after-effect of the first cause.
  const bool is_minor =
      static_cast<double>(next.excess) < kShareOfAShownCause * static_cast<double>(now.excess);
  if (is_minor || next.blame.kind == Kind::runnable || std::ranges::any_of(now.causes, is_shown))
    return std::nullopt;
  return SlowRequest::Part{next.blame, next.excess};
}

// If durations form two groups, the tail is compared with the slower group first.
void rank_causes(EndpointLatency& endpoint, const TailExplainer& tail, const SuspectFinder& ordinary,
                 const ChainTable& chains, const Blamer& blamer) {
  const Percentiles& pooled = tail.percentiles();
  const bool has_enough = pooled.count >= kEnoughRequests;
  const auto conclude = [&](Comparison result, const SuspectFinder& finder, UsualTime time) {
    if (has_enough) endpoint.verdict = result.is_clear ? Verdict::cause_found : Verdict::no_clear_cause;
    if (has_enough && result.is_clear) endpoint.next_cause = find_next_cause(tail, result, finder, time);
    endpoint.excess = result.excess;
    endpoint.causes = std::move(result.causes);
  };

  const std::optional<TwoSpeeds> speeds =
      has_enough ? find_two_speeds(tail.all(), pooled.count) : std::nullopt;
  if (speeds) {
    const SuspectFinder slower(chains, blamer, tail.typical(kSlowerBand), endpoint.name);
    const SuspectFinder faster(chains, blamer, tail.typical(kFasterBand), endpoint.name);
    Comparison above = compare_tail(tail, slower, {speeds->slower});
    if (const auto difference = first_of(faster.compare(slower.typical()))) {
      endpoint.slower_speed = {difference->blame, speeds->faster, speeds->slower, speeds->slower_share,
                               above.is_clear};
    }
    if (above.is_clear) return conclude(std::move(above), slower, {speeds->slower});
  }
  const UsualTime usual{pooled.p50, tail.upper_quartile() - pooled.p50};
  Comparison result = compare_tail(tail, ordinary, usual);
  // If the slower group is large enough to include typical requests, being in it is not a tail problem. But
  // no request is meant to be stopped.
  if (speeds && speeds->slower_share > 1 - kTypicalBand.to)
    result.is_clear = result.is_clear && is_stop(result.causes.front().blame.kind);
  conclude(std::move(result), ordinary, usual);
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
                             const Blamer& blamer) {
  std::vector<const EndpointRecord*> records{&own};
  records.insert(records.end(), baseline.begin(), baseline.end());
  const TailExplainer tail = pool(records);
  const Percentiles& pooled = tail.percentiles();
  EndpointLatency endpoint{std::move(name), baseline.empty() ? pooled : own.durations.percentiles()};
  if (!baseline.empty()) endpoint.baseline = {{}, pooled};

  const SuspectFinder finder(chains, blamer, tail.typical(), endpoint.name);
  endpoint.tail_size = tail_size(pooled.count);
  rank_causes(endpoint, tail, finder, chains, blamer);

  // For a request that is hardly slower than the rest, the difference is noise, so show where its time went.
  const SuspectFinder absolute(chains, blamer, {}, endpoint.name);
  endpoint.most_time = first_of(absolute.compare(mean_profile(tail.all())));
  // Of fewer than four requests, all count as typical.
  const TimeProfile typical = finder.typical().empty() ? mean_profile(tail.all()) : finder.typical();
  endpoint.typical_time = std::llround(total_of(typical));
  for (const Suspect& suspect : absolute.compare(typical)) {
    if (endpoint.typical.size() == kMaxCauses || suspect.excess < kLeastShare * total_of(typical)) break;
    endpoint.typical.push_back({suspect.blame, std::llround(suspect.excess)});
  }
  for (const RequestSummary& request : own.sample.slowest()) {
    endpoint.slowest.push_back(
        explain_alone(request, 2 * request.duration > 3 * pooled.p50 ? finder : absolute));
  }
  return endpoint;
}

EndpointProfiles profile_endpoint(std::span<const EndpointRecord* const> records) {
  return pool(records).profiles();
}

EndpointProfiles profile_requests(std::vector<WeightedRequest> sample, const Percentiles& percentiles) {
  return TailExplainer(std::move(sample), percentiles).profiles();
}

SlowRequest explain_path(const RequestDetail& detail, const Blamer& blamer) {
  Warnings none;
  ChainTable chains(blamer.stacks(), none);
  return explain_alone(summarize_request(detail.request, detail.path, chains),
                       SuspectFinder(chains, blamer, {}, detail.endpoint));
}

}  // namespace longpole
