#include "analysis/downstream/clock_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

namespace longpole {
namespace {

using Calls = std::vector<SentCall>;

constexpr std::size_t kMostSites = 12;  // The rest are tried together.
constexpr std::size_t kVoters = 128;
constexpr std::size_t kVotesOfACall = 2048;
constexpr Nanos kVoteBin = 250 * kMicrosecond;
constexpr Nanos kMostVoteBins = 1'000'000;
constexpr std::size_t kOffsetsTried = 12;
// A site whose calls take two routes, or that calls in a loop, has several offsets that are nearly right.
constexpr std::size_t kRankOfAnAlsoRan = 4;
constexpr std::array<std::size_t, 4> kBeatsOfAnAlias{2, 5, 10, 20};
constexpr std::size_t kCallsToPolish = 200;
constexpr std::size_t kCallsToScore = 1000;
constexpr std::size_t kNeighbours = 3;
// Two times that differ by less are as good as equal.
constexpr double kFineError = 20 * kMicrosecond;
// The winner must lead by this many standard errors, and by more if the hosts' own clocks disagree with it.
// An error is at least this much score.
constexpr double kLeastLead = 5;
constexpr double kLeastLeadAgainstClocks = 7;
constexpr double kLeastError = 2;
// A handler can outlast its answer a little. But a request that always encloses the call is the caller's
// caller.
constexpr Nanos kMostOverrun = 100 * kMicrosecond;
constexpr Nanos kClockAgreement = 2 * kMillisecond;
constexpr double kMostDrift = 500e-6;
// A drift must add this much score to each call, since one that is only noise grows beyond the calls seen.
constexpr double kLeastGainOfDrift = 0.05;

double cost_of(Nanos error) {
  return std::log1p(std::abs(static_cast<double>(error)) / kFineError);
}

Calls evenly(const Calls& calls, std::size_t most) {
  if (calls.size() <= most) return calls;
  Calls some;
  for (std::size_t index = 0; index < most; ++index) some.push_back(calls[index * calls.size() / most]);
  return some;
}

Nanos median_of(std::vector<Nanos> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// A request beside a call: how much later than expected it starts and ends.
struct Pairing {
  double score = 0;
  Nanos late_start = 0;
  Nanos late_end = 0;
};

struct Lead {
  ClockFit fit;
  double size = 0;  // How much better all of the site's calls score than at the also-ran.
};

// How closely a fit is looked for.
struct Grain {
  Nanos offset = kVoteBin;               // Offsets that are closer count as one.
  std::size_t neighbours = kNeighbours;  // How many requests are looked at on each side of a call's start.
  // A job stalls a service in the same rhythm at other times too, so a coarse fit must agree with the clocks.
  bool needs_clocks = false;
};

// Fits the clocks on the calls of one site.
class SiteFitter {
 public:
  SiteFitter(const Calls& calls, const TrafficLog& caller, const RequestIndex& callee, Grain grain)
      : calls_(calls),
        grain_(grain),
        callee_(callee),
        requests_(callee.log().requests),
        uses_ids_(passes_trace_ids(calls, callee)),
        hints_{caller.origin - callee.log().origin,
               offset_by_wall_clock(caller, callee.log()).value_or(caller.origin - callee.log().origin)},
        scored_(evenly(calls, kCallsToScore)),
        polished_(evenly(calls, kCallsToPolish)) {}

  [[nodiscard]] std::optional<Lead> fit() const {
    std::vector<std::pair<double, ClockFit>> tried;
    for (const Nanos offset : vote()) {
      const ClockFit fit = polish(polish(settle_near(offset), polished_), polished_);
      const auto is_same = [&](const auto& each) {
        return std::abs(each.second.to_start - fit.to_start) < grain_.offset;
      };
      if (std::ranges::none_of(tried, is_same))
        tried.emplace_back(total_score(fit) + plausibility_of(fit), fit);
    }
    if (tried.empty()) return std::nullopt;
    std::ranges::stable_sort(tried, std::greater{}, [](const auto& each) { return each.first; });
    const ClockFit& best = tried.front().second;
    if (best.transit() < -kMostOverrun && (grain_.needs_clocks || !agrees_with_clocks(best)))
      return std::nullopt;
    if (grain_.needs_clocks && !agrees_with_clocks(best)) return std::nullopt;
    const std::size_t also_ran = std::min(kRankOfAnAlsoRan, tried.size() - 1);
    const std::optional<double> lead = lead_of(best, also_ran == 0 ? nullptr : &tried[also_ran].second);
    if (!lead || has_alias(best)) return std::nullopt;
    return Lead{with_drift(best),
                *lead * static_cast<double>(calls_.size()) / static_cast<double>(scored_.size())};
  }

 private:
  // Half of the voters are the longest calls, since few requests are as long.
  [[nodiscard]] Calls voters() const {
    if (calls_.size() <= kVoters) return calls_;
    Calls chosen(kVoters / 2);
    std::ranges::partial_sort_copy(calls_, chosen, std::greater{}, &SentCall::duration, &SentCall::duration);
    std::ranges::copy(evenly(calls_, kVoters / 2), std::back_inserter(chosen));
    return chosen;
  }

  // The offsets with most votes. A vote weighs more, the fewer requests are closer to the call's length.
  [[nodiscard]] std::vector<Nanos> vote() const {
    const auto [first, last] = std::ranges::minmax(calls_, {}, &SentCall::sent);
    const Nanos lowest = requests_.front().start - last.sent;
    const Nanos range = requests_.back().start - first.sent - lowest;
    const Nanos bin = std::max(grain_.offset, range / kMostVoteBins);
    std::vector<float> votes(static_cast<std::size_t>(range / bin) + 2);
    const auto add = [&](const SentCall& call, std::uint32_t request, float weight) {
      const auto at = static_cast<std::size_t>((requests_[request].start - call.sent - lowest) / bin);
      votes[at] += weight;
      votes[at + 1] += weight;
    };
    for (const SentCall& call : voters()) {
      if (uses_ids_) {
        for (const std::uint32_t request : callee_.with_trace(call.trace) | std::views::take(kVotesOfACall))
          add(call, request, 1);
        continue;
      }
      const Nanos length = call.is_open ? kForever : call.duration();
      const RequestIndex::Requests shorter =
          callee_.lasting_around(length, call.is_open ? 0 : kVotesOfACall, 0);
      const RequestIndex::Requests longer = callee_.lasting_around(length, 0, kVotesOfACall / 4);
      const auto weight = [&](std::size_t rank) {
        return std::log(static_cast<float>(requests_.size() + 1) / static_cast<float>(rank + 1)) + 1;
      };
      for (std::size_t rank = 0; rank < shorter.size(); ++rank)
        add(call, shorter[shorter.size() - 1 - rank], weight(rank));
      for (std::size_t rank = 0; rank < longer.size(); ++rank) add(call, longer[rank], weight(rank) / 2);
    }
    std::vector<Nanos> offsets;
    while (offsets.size() < kOffsetsTried) {
      const auto peak = std::ranges::max_element(votes);
      if (*peak == 0) break;
      const std::ptrdiff_t at = peak - votes.begin();
      offsets.push_back(lowest + at * bin);
      std::fill(peak - std::min<std::ptrdiff_t>(at, 3),
                peak + std::min<std::ptrdiff_t>(votes.end() - peak, 4), 0.0F);
    }
    return offsets;
  }

  // Visits the requests that start closest to when this fit has the call arrive.
  template <class Visit>
  void for_each_near(const SentCall& call, const ClockFit& fit, Visit visit) const {
    const auto pair_with = [&](const IncomingRequest& request) {
      const Nanos late_start = request.start - fit.start_for(call);
      const Nanos late_end = is_end_unseen(call, request, fit) ? 0 : request.end - fit.end_for(call);
      const double most = 2 * cost_of(std::max(call.duration(), 3 * kMillisecond));
      visit(Pairing{most - cost_of(late_start) - cost_of(late_end), late_start, late_end});
    };
    if (uses_ids_) {
      for (const std::uint32_t request : callee_.with_trace(call.trace) | std::views::take(kVoters))
        pair_with(requests_[request]);
      return;
    }
    const std::size_t next = callee_.log().first_request_from(fit.start_for(call));
    for (std::size_t at = next - std::min(next, grain_.neighbours);
         at < std::min(next + grain_.neighbours, requests_.size()); ++at)
      pair_with(requests_[at]);
  }

  [[nodiscard]] Pairing best_for(const SentCall& call, const ClockFit& fit) const {
    Pairing best;
    for_each_near(call, fit, [&](const Pairing& each) { best = each.score > best.score ? each : best; });
    return best;
  }

  // Of the pairings near an offset, takes the one that most others agree with, at both ends.
  [[nodiscard]] ClockFit settle_near(Nanos offset) const {
    constexpr std::size_t kCentresTried = 64;
    const ClockFit rough{offset, offset};
    std::vector<Pairing> near;
    for (const SentCall& call : polished_) {
      for_each_near(call, rough, [&](const Pairing& each) {
        if (std::abs(each.late_start) <= 2 * grain_.offset) near.push_back(each);
      });
    }
    const auto closeness = [](Nanos one, Nanos other) {
      return 1 / (1 + std::abs(static_cast<double>(one - other)) / (4 * kFineError));
    };
    ClockFit best = rough;
    double most = 0;
    for (std::size_t index = 0; index < near.size(); index += near.size() / kCentresTried + 1) {
      const Pairing& centre = near[index];
      double support = 0;
      for (const Pairing& each : near)
        support += closeness(each.late_start, centre.late_start) * closeness(each.late_end, centre.late_end);
      if (support > most) best = {offset + centre.late_start, offset + centre.late_end};
      most = std::max(most, support);
    }
    return best;
  }

  // Moves the fit to the middle of the calls that it suits best.
  [[nodiscard]] ClockFit polish(ClockFit fit, std::span<const SentCall> calls) const {
    std::vector<Pairing> pairings;
    for (const SentCall& call : calls) {
      if (const Pairing best = best_for(call, fit); best.score > 0) pairings.push_back(best);
    }
    if (pairings.empty()) return fit;
    std::ranges::stable_sort(pairings, {}, [](const Pairing& each) {
      return std::abs(each.late_start) + std::abs(each.late_end);
    });
    pairings.resize((pairings.size() + 1) / 2);
    const auto middle = [&](Nanos Pairing::*lateness) {
      std::vector<Nanos> values(pairings.size());
      std::ranges::transform(pairings, values.begin(), lateness);
      return median_of(std::move(values));
    };
    fit.to_start += middle(&Pairing::late_start);
    fit.to_end += middle(&Pairing::late_end);
    return fit;
  }

  [[nodiscard]] double total_score(const ClockFit& fit) const {
    double total = 0;
    for (const SentCall& call : scored_) total += best_for(call, fit).score;
    return total;
  }

  [[nodiscard]] bool agrees_with_clocks(const ClockFit& fit) const {
    const Nanos error = grain_.needs_clocks ? grain_.offset : 0;
    return std::ranges::any_of(hints_, [&](Nanos hint) {
      return fit.to_start >= hint - error && fit.to_start - hint <= kClockAgreement + error;
    });
  }

  // With only a call or two, it counts that the hosts' clocks agree and that transit is short.
  [[nodiscard]] double plausibility_of(const ClockFit& fit) const {
    constexpr double kOfAgreeingClocks = 11;
    return (agrees_with_clocks(fit) ? kOfAgreeingClocks : 0) +
           std::max(0.0, cost_of(10 * kMillisecond) - cost_of(fit.transit()));
  }

  // Nothing if chance could give such a lead. Only calls that both fits put inside the recording are
  // compared.
  [[nodiscard]] std::optional<double> lead_of(const ClockFit& best, const ClockFit* other) const {
    std::vector<double> leads;
    // Any one call can be made to fit, so the one that suits the also-ran best says nothing.
    std::pair<double, std::size_t> fitted;
    for (const SentCall& call : scored_) {
      if (callee_.log().window_at(best.start_for(call)) == nullptr ||
          (other != nullptr && scored_.size() > kVoters &&
           callee_.log().window_at(other->start_for(call)) == nullptr))
        continue;
      const double own = best_for(call, best).score;
      const double others = other == nullptr ? 0 : best_for(call, *other).score;
      fitted = std::max(fitted, {other == nullptr ? own : others, leads.size()});
      leads.push_back(own - others);
    }
    if (leads.empty()) return std::nullopt;
    leads.erase(leads.begin() + static_cast<std::ptrdiff_t>(fitted.second));
    const double sum = std::reduce(leads.begin(), leads.end());
    double variance = kLeastError * kLeastError;
    for (const double each : leads) variance += std::pow(each - sum / static_cast<double>(leads.size()), 2);
    const double lead = sum + plausibility_of(best) - (other == nullptr ? 0 : plausibility_of(*other));
    const double least = agrees_with_clocks(best) ? kLeastLead : kLeastLeadAgainstClocks;
    return lead >= least * std::sqrt(variance) ? std::optional(lead) : std::nullopt;
  }

  // Calls that come on a beat line up with any requests on that beat, and as well a few beats later.
  [[nodiscard]] bool has_alias(const ClockFit& best) const {
    if (calls_.size() < kVoters || uses_ids_ || grain_.needs_clocks) return false;
    return std::ranges::any_of(kBeatsOfAnAlias, [&](std::size_t beats) {
      std::vector<Nanos> gaps;
      for (std::size_t index = beats; index < calls_.size(); ++index)
        gaps.push_back(calls_[index].sent - calls_[index - beats].sent);
      const Nanos shift = median_of(std::move(gaps));
      const ClockFit alias =
          polish(polish({best.to_start + shift, best.to_end + shift}, polished_), polished_);
      return alias.to_start - best.to_start > 2 * grain_.offset && !lead_of(best, &alias);
    });
  }

  // Two hosts' clocks can run apart by more, within a recording, than a call's usual error.
  [[nodiscard]] ClockFit with_drift(ClockFit fit) const {
    constexpr int kRounds = 4;
    Calls inside = scored_;
    std::erase_if(inside, [&](const SentCall& call) {
      return callee_.log().window_at(fit.start_for(call)) == nullptr;
    });
    const std::size_t third = inside.size() / 3;
    if (third < kVoters / 4) return fit;
    const std::span early = std::span(inside).first(third);
    const std::span late = std::span(inside).last(third);
    const Nanos apart = late[third / 2].sent - early[third / 2].sent;
    fit.pivot = inside[inside.size() / 2].sent;
    for (int round = 0; round < kRounds && apart > 0; ++round) {
      ClockFit tilted = fit;
      const Nanos gain = polish(fit, late).offset() - polish(fit, early).offset();
      tilted.drift = std::clamp(fit.drift + static_cast<double>(gain) / static_cast<double>(apart),
                                -kMostDrift, kMostDrift);
      tilted = polish(tilted, inside);
      if (total_score(tilted) <= total_score(fit) + kLeastGainOfDrift * static_cast<double>(inside.size()))
        break;
      fit = tilted;
    }
    return fit;
  }

  const Calls& calls_;
  Grain grain_;
  const RequestIndex& callee_;
  const std::vector<IncomingRequest>& requests_;
  bool uses_ids_;
  std::array<Nanos, 2> hints_;  // The offset if both run on one host, and if their wall clocks are right.
  Calls scored_;
  Calls polished_;
};

// The sites that wait longest stand alone.
std::vector<Calls> group_by_site(const TrafficLog& caller) {
  std::vector<std::pair<Nanos, std::uint32_t>> waiting(caller.sites.size());
  for (const SentCall& call : caller.calls)
    waiting[call.site] = {waiting[call.site].first + call.duration(), call.site};
  std::ranges::sort(waiting, std::greater{});
  std::vector<std::size_t> group_of(caller.sites.size(), kMostSites);
  for (std::size_t rank = 0; rank < std::min(waiting.size(), kMostSites) && waiting[rank].first > 0; ++rank)
    group_of[waiting[rank].second] = rank;
  std::vector<Calls> groups(kMostSites + 1);
  for (const SentCall& call : caller.calls) groups[group_of[call.site]].push_back(call);
  std::erase_if(groups, [](const Calls& each) { return each.empty(); });
  return groups;
}

// In traffic so dense that any offset suits an ordinary call, a stall of the callee still shows on both
// sides.
std::optional<Lead> fit_on_long_calls(const Calls& calls, const TrafficLog& caller,
                                      const RequestIndex& callee) {
  constexpr Nanos kMediansOfALongCall = 4;
  constexpr Nanos kGrainsInACall = 8;
  constexpr std::size_t kNeighboursOfALongCall = 64;
  const auto median_length = [](const Calls& some) {
    std::vector<Nanos> lengths(some.size());
    std::ranges::transform(some, lengths.begin(), &SentCall::duration);
    return median_of(std::move(lengths));
  };
  Calls long_ones = calls;
  std::erase_if(long_ones, [least = kMediansOfALongCall * median_length(calls)](const SentCall& call) {
    return call.duration() < least;
  });
  if (long_ones.size() < kVoters / 4) return std::nullopt;
  return SiteFitter(
             evenly(long_ones, kCallsToPolish), caller, callee,
             {std::max(kVoteBin, median_length(long_ones) / kGrainsInACall), kNeighboursOfALongCall, true})
      .fit();
}

}  // namespace

// A site that calls some other service just before or after this one lines up too, but less well.
std::optional<ClockFit> fit_clocks(const TrafficLog& caller, const RequestIndex& callee) {
  if (callee.log().requests.empty()) return std::nullopt;
  const std::vector<Calls> sites = group_by_site(caller);
  std::optional<Lead> best;
  const auto consider = [&](const std::optional<Lead>& lead) {
    if (lead && (!best || lead->size > best->size)) best = lead;
  };
  for (const Calls& calls : sites) consider(SiteFitter(calls, caller, callee, {}).fit());
  if (best) return best->fit;
  for (const Calls& calls : sites) consider(fit_on_long_calls(calls, caller, callee));
  return best ? std::optional(best->fit) : std::nullopt;
}

std::optional<Nanos> offset_by_wall_clock(const TrafficLog& caller, const TrafficLog& callee) {
  if (!caller.wall_start || !callee.wall_start) return std::nullopt;
  return static_cast<Nanos>(*caller.wall_start) - static_cast<Nanos>(*callee.wall_start);
}

Nanos time_between(const TrafficLog& caller, const TrafficLog& callee) {
  const std::optional<Nanos> offset = offset_by_wall_clock(caller, callee);
  if (!offset) return 0;
  return std::max({Nanos{0}, callee.windows.front().start - (caller.windows.back().end + *offset),
                   caller.windows.front().start + *offset - callee.windows.back().end});
}

bool passes_trace_ids(std::span<const SentCall> calls, const RequestIndex& callee) {
  constexpr std::ptrdiff_t kCallsPerKnownId = 20;
  const std::ptrdiff_t known = std::ranges::count_if(
      calls, [&](const SentCall& call) { return !callee.with_trace(call.trace).empty(); });
  return known > 0 && kCallsPerKnownId * known >= std::ssize(calls);
}

bool is_end_unseen(const SentCall& call, const IncomingRequest& request, const ClockFit& fit) {
  if (call.is_open && request.is_open) return true;
  return request.end > fit.end_for(call) ? call.is_open : request.is_open;
}

}  // namespace longpole
