#include "analysis/downstream/call_model.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/hash.h"

namespace longpole {
namespace {

// How many requests are looked at on the inner side of each of a call's ends. Fewer are on the outer side.
constexpr std::size_t kLookedAtInside = 12;
constexpr std::size_t kLookedAtInsideALongCall = 60;
constexpr std::size_t kInsidePerOutside = 3;
// A call that is not long keeps only its likeliest candidates.
constexpr std::size_t kCandidatesKept = 8;
// A request can seem to start before its call, by the error of the clocks.
constexpr Nanos kClockError = kMillisecond;
// A request is far too late at an end if that takes this long, and this part of its time in transit.
constexpr Nanos kFarTooLate = 3 * kMillisecond;
constexpr Nanos kPartsOfALateEnd = 10;
constexpr double kOddsOfATraceId = 1e4;
// The density of a site's lengths is not measured more finely.
constexpr double kFinestLength = 200 * kMicrosecond;
constexpr double kShareOfAUsedCallee = 0.2;
constexpr double kShareByChance = 0.1;
constexpr double kMostByChance = 25;
constexpr double kNearlyAll = 0.9;
constexpr double kFewestForAUsualCallee = 5;

std::size_t octave_of(const SentCall& call) {
  return static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(call.duration() / kMicrosecond)));
}

std::uint64_t route_key(const CallModel::Clues& clues) {
  return pack(clues.callee, static_cast<std::uint32_t>(clues.endpoint));
}

// Before anything is learned, half of the calls are taken to come here: some evenly, and some as other
// clients do.
std::vector<double> endpoint_prior_of(const TrafficLog& callee) {
  std::vector<double> prior(callee.endpoints.size(), 0.25 / static_cast<double>(callee.endpoints.size()));
  for (const IncomingRequest& request : callee.requests)
    prior[index_of(request.endpoint)] += 0.25 / static_cast<double>(callee.requests.size());
  return prior;
}

}  // namespace

CallModel::CallModel(const TrafficLog& caller, std::vector<Callee> callees)
    : callees_(std::move(callees)), sites_(caller.sites.size() + 1) {
  for (const Callee& callee : callees_)
    delays_.push_back({.endpoint_prior = endpoint_prior_of(callee.index->log())});
  std::vector<std::vector<SentCall>> by_site(sites_.size());
  for (const SentCall& call : caller.calls) by_site[call.site].push_back(call);
  for (std::size_t number = 0; number < sites_.size(); ++number) {
    Site& site = sites_[number];
    for (const SentCall& call : by_site[number]) site.lengths.push_back(call.duration());
    std::ranges::sort(site.lengths);
    for (const Callee& callee : callees_) {
      const auto covered = std::ranges::count_if(by_site[number], [&](const SentCall& call) {
        return callee.index->log().window_at(callee.fit.start_for(call)) != nullptr;
      });
      site.callees.push_back(
          {passes_trace_ids(by_site[number], *callee.index), static_cast<double>(covered)});
    }
  }
}

bool CallModel::is_long(const SentCall& call) const {
  const std::vector<Nanos>& lengths = sites_[call.site].lengths;
  return lengths.empty() || call.duration() > 3 * lengths[lengths.size() / 2];
}

std::vector<std::uint32_t> CallModel::requests_near(const SentCall& call, std::uint32_t callee) const {
  const auto& [index, log, first_request, fit] = callees_[callee];
  std::vector<std::uint32_t> near;
  const auto add = [&](auto requests) { std::ranges::copy(requests, std::back_inserter(near)); };
  const std::size_t inside = is_long(call) ? kLookedAtInsideALongCall : kLookedAtInside;
  const std::size_t outside = inside / kInsidePerOutside;
  const std::size_t next = index->log().first_request_from(fit.start_for(call));
  add(std::views::iota(static_cast<std::uint32_t>(next - std::min(next, outside)),
                       static_cast<std::uint32_t>(std::min(next + inside, index->log().requests.size()))));
  add(index->ending_around(fit.end_for(call), inside, outside));
  if (is_long(call)) add(index->long_ones_from(fit.start_for(call) - kClockError, inside));
  if (sites_[call.site].callees[callee].passes_ids)
    add(index->with_trace(call.trace) | std::views::take(kLookedAtInsideALongCall));
  std::ranges::sort(near);
  near.erase(std::ranges::unique(near).begin(), near.end());
  return near;
}

// One over the density of such lengths among the site's other calls. It is measured as coarsely as the
// candidate's delays are, so that neither explanation gains by being told more exactly.
double CallModel::rarity_of(const SentCall& call, const Clues& clues) const {
  const std::vector<Nanos>& lengths = sites_[call.site].lengths;
  const auto count_from = [&](double length) {
    return static_cast<double>(lengths.end() - std::ranges::lower_bound(lengths, static_cast<Nanos>(length)));
  };
  const auto all = static_cast<double>(std::max<std::size_t>(lengths.size(), 1));
  const auto length = static_cast<double>(call.duration());
  if (!clues.has_end) return all / std::max(1.0, count_from(length));
  const double width = std::max({kFinestLength, DelayModel::width_of(clues.there),
                                 DelayModel::width_of(clues.both.value_or(clues.back))});
  const double others = std::max(0.0, count_from(length - width / 2) - count_from(length + width / 2) - 1);
  return all / (others / width + 1 / (4 * std::max(length, width)));
}

void CallModel::add_options(const SentCall& call, std::uint32_t callee, Options& options) const {
  const ClockFit& fit = callees_[callee].fit;
  const TrafficLog& log = callees_[callee].index->log();
  const TracedWindow* window = log.window_at(fit.start_for(call));
  if (window == nullptr) return;
  const bool is_whole = fit.end_for(call) <= window->end;
  const bool has_id = call.trace != 0 && sites_[call.site].callees[callee].passes_ids;
  const Nanos leeway = std::max<Nanos>(fit.transit(), 0) + kClockError;
  options.is_covered |= is_whole;
  for (const std::uint32_t number : requests_near(call, callee)) {
    const IncomingRequest& request = log.requests[number];
    const bool is_outside =
        request.start < fit.start_for(call) - leeway || request.start > fit.end_for(call) + leeway;
    if (is_outside || (has_id && request.trace != 0 && request.trace != call.trace) ||
        !(is_whole || request.is_open))
      continue;
    const Nanos there = request.start - fit.start_for(call);
    const Nanos back = fit.end_for(call) - request.end;
    Clues clues{callee, request.endpoint, DelayModel::bin_of(there), DelayModel::bin_of(back),
                !is_end_unseen(call, request, fit)};
    if (clues.has_end && is_long(call) &&
        std::min(there, back) > std::max(kFarTooLate, (there + back) / kPartsOfALateEnd))
      clues.both = DelayModel::bin_of(there + back);
    clues.has_trace_id = has_id && request.trace == call.trace;
    clues.rarity = clues.has_trace_id ? kOddsOfATraceId : 1;
    options.candidates.push_back({callees_[callee].first_request + number});
    options.clues.push_back(clues);
    options.is_covered = true;
  }
}

CallModel::Options CallModel::options_for(const SentCall& call) const {
  Options kept;
  const DelayModel assumed;
  for (std::uint32_t callee = 0; callee < callees_.size(); ++callee) {
    Options all;
    add_options(call, callee, all);
    kept.is_covered |= all.is_covered;
    std::vector<std::pair<double, std::size_t>> ranked;
    for (const Clues& clues : all.clues) {
      const double back = assumed.density(clues.has_end ? clues.back : DelayModel::bin_of(0), 0);
      ranked.emplace_back(-clues.rarity * assumed.density(clues.there, 0) * back, ranked.size());
    }
    std::ranges::sort(ranked);
    if (!is_long(call)) ranked.resize(std::min(ranked.size(), kCandidatesKept));
    for (const auto& [order, index] : ranked) {
      kept.candidates.push_back(all.candidates[index]);
      kept.clues.push_back(all.clues[index]);
      kept.clues.back().rarity *= rarity_of(call, all.clues[index]);
    }
  }
  return kept;
}

double CallModel::total_chance(std::span<const Candidate> candidates) {
  double total = 0;
  for (const Candidate& each : candidates) total += each.chance;
  return std::min(total, 1.0);
}

double CallModel::likelihood_of(const SentCall& call, const Clues& clues, double own) const {
  const Site& site = sites_[call.site];
  const Delays& delays = delays_[clues.callee];
  const auto served = site.served_by.find(route_key(clues));
  const double others = served == site.served_by.end() ? 0 : std::max(0.0, served->second - own);
  const double route = (others + delays.endpoint_prior[index_of(clues.endpoint)]) /
                       (has_learned_ ? std::max(1.0, site.callees[clues.callee].covered) : 1);
  if (clues.both)
    return clues.rarity * route * delays.both.density(*clues.both, own) / DelayModel::middle_of(*clues.both);
  return clues.rarity * route * delays.there.density(clues.there, own) *
         (clues.has_end ? delays.back.density(clues.back, own) : 1);
}

// A site's slow calls may go to a service that its others never do, so each length has a chance of its own.
double CallModel::chance_of_elsewhere(const SentCall& call, double own, bool was_learned) const {
  const Site& site = sites_[call.site];
  const auto share_in = [&](const Tally& tally, double prior) {
    return (std::max(0.0, tally.elsewhere - own) + prior) / (tally.calls + (was_learned ? 0 : 1));
  };
  const double overall = share_in(site.all, 0.5);
  const bool has_own = tells_lengths_apart_ && octave_of(call) < site.by_length.size();
  return has_own ? share_in(site.by_length[octave_of(call)], overall) : overall;
}

void CallModel::forget(bool tells_lengths_apart) {
  tells_lengths_apart_ = tells_lengths_apart;
  for (Delays& delays : delays_) {
    delays.there.clear();
    delays.back.clear();
    delays.both.clear();
  }
  for (Site& site : sites_) {
    site.all = {};
    site.by_length.clear();
    site.served_by.clear();
    for (Dealings& each : site.callees)
      each.is_used = std::exchange(each.served, 0) > kShareOfAUsedCallee * each.covered;
  }
}

void CallModel::learn(const SentCall& call, std::span<const Candidate> candidates,
                      std::span<const Clues> clues) {
  constexpr double kNegligible = 1e-4;
  has_learned_ = true;
  if (total_chance(candidates) < 0.5 && (misses_its_callees(call) || meets_pause(call))) return;
  Site& site = sites_[call.site];
  site.by_length.resize(std::max(site.by_length.size(), octave_of(call) + 1));
  for (Tally* tally : {&site.all, &site.by_length[octave_of(call)]})
    *tally = {tally->calls + 1, tally->elsewhere + 1 - total_chance(candidates)};
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const double chance = candidates[index].chance;
    const Clues& own = clues[index];
    if (chance < kNegligible) continue;
    site.served_by[route_key(own)] += chance;
    site.callees[own.callee].served += chance;
    delays_[own.callee].both.add(own.both.value_or(DelayModel::bin_of(0)), chance);
    if (own.both) continue;
    delays_[own.callee].there.add(own.there, chance);
    if (own.has_end) delays_[own.callee].back.add(own.back, chance);
  }
}

bool CallModel::meets_pause(const SentCall& call) const {
  return std::ranges::any_of(callees_, [&](const Callee& callee) {
    return sites_[call.site].callees[&callee - callees_.data()].is_used &&
           callee.index->log().pause_at(callee.fit.start_for(call)) != nullptr;
  });
}

bool CallModel::misses_its_callees(const SentCall& call) const {
  bool has_any = false;
  for (std::size_t number = 0; number < callees_.size(); ++number) {
    if (!sites_[call.site].callees[number].is_used) continue;
    const Callee& callee = callees_[number];
    const TracedWindow* window = callee.index->log().window_at(callee.fit.start_for(call));
    if (window != nullptr && callee.fit.end_for(call) <= window->end) return false;
    has_any = true;
  }
  return has_any;
}

bool CallModel::goes_to(std::uint32_t site, std::uint32_t callee) const {
  const Dealings& dealings = sites_[site].callees[callee];
  return dealings.served >= std::min(kMostByChance, kShareByChance * dealings.covered);
}

const CallModel::Callee* CallModel::usual_callee(std::uint32_t site) const {
  const Site& own = sites_[site];
  const auto is_usual = [&](const Callee& callee) {
    double served = 0;
    for (std::size_t number = 0; number < callees_.size(); ++number)
      served += callees_[number].service() == callee.service() ? own.callees[number].served : 0;
    return served >= std::max(kFewestForAUsualCallee, kNearlyAll * own.all.calls);
  };
  const auto usual = std::ranges::find_if(callees_, is_usual);
  return usual == callees_.end() ? nullptr : &*usual;
}

// Of several replicas, the paused one had the call if its answer came late, and soon after the pause.
const CallModel::Callee* CallModel::paused_callee(const SentCall& call) const {
  for (const Callee& callee : callees_) {
    const ProcessPause* pause = callee.index->log().pause_at(callee.fit.start_for(call));
    if (pause == nullptr || !sites_[call.site].callees[&callee - callees_.data()].is_used) continue;
    const Nanos afterwards = callee.fit.end_for(call) - pause->end;
    const Callee* usual = usual_callee(call.site);
    const bool is_its = usual == nullptr ? is_long(call) && afterwards < call.duration() / 2
                                         : usual->service() == callee.service();
    if (afterwards > -kClockError && is_its) return &callee;
  }
  return nullptr;
}

}  // namespace longpole
