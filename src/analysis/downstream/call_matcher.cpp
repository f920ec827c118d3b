#include "analysis/downstream/call_matcher.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <ranges>
#include <utility>

namespace longpole {
namespace {

using Outcome = CallMatch::Outcome;

constexpr int kRoundsOfLearning = 12;
constexpr int kRoundsWithOneLength = 8;
constexpr int kRoundsOfPropagation = 3;
constexpr int kLastRoundsOfPropagation = 20;
// A match with less chance is in doubt. Most that pass are far surer, so well under 1% of them are wrong.
constexpr double kSure = 0.96;
constexpr double kPlausible = 0.01;
constexpr double kUnlikely = 0.2;
// A call that is in doubt is still known to be in its callee, or in transit, if that goes for this much of
// it.
constexpr double kMostOfACall = 0.75;
// Even a callee with no other client serves some requests whose calls are not seen.
constexpr double kLeastShareOfBystanders = 0.02;
// Besides the recordings whose wall clocks overlap the caller's, a service's nearest few are tried.
constexpr std::size_t kDistantLogsTried = 2;

// The likeliest few, and the shortest and the longest that are plausible.
CallMatch::Witnesses witnesses_among(std::span<const Candidate> candidates,
                                     std::span<const CallModel::Clues> clues, std::uint32_t number,
                                     const CallModel::Callee& callee) {
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    if (clues[index].callee == number)
      ranked.emplace_back(candidates[index].chance, candidates[index].request - callee.first_request);
  }
  std::ranges::sort(ranked, std::greater{});
  std::erase_if(ranked,
                [least = kPlausible * ranked.front().first](const auto& each) { return each.first < least; });
  CallMatch::Witnesses chosen;
  const auto add = [&](std::uint32_t request) {
    if (std::ranges::count(chosen, request) == 0) chosen.push_back(request);
  };
  for (const auto& [chance, request] : ranked | std::views::take(chosen.capacity() - 2)) add(request);
  const auto [shortest, longest] = std::ranges::minmax(
      ranked, {}, [&](const auto& each) { return callee.index->log().requests[each.second].duration(); });
  add(shortest.second);
  add(longest.second);
  return chosen;
}

}  // namespace

CallMatcher::CallMatcher(std::vector<const TrafficLog*> logs)
    : logs_(std::move(logs)), first_requests_{0}, indexes_(logs_.size()) {
  for (const TrafficLog* log : logs_) {
    first_requests_.push_back(first_requests_.back() + static_cast<std::uint32_t>(log->requests.size()));
    std::vector<double>& counts = request_counts_.emplace_back(log->endpoints.size());
    for (const IncomingRequest& request : log->requests) ++counts[index_of(request.endpoint)];
  }
  for (const TrafficLog* log : logs_) {
    Caller& caller =
        callers_.emplace_back(Caller{{*log, find_callees(*log)}, std::vector<CallMatch>(log->calls.size())});
    for (const CallSite& site : log->sites) caller.site_numbers.emplace(site.key, caller.site_numbers.size());
  }
  is_taken_.resize(first_requests_.back());
  match_all();
}

std::vector<CallModel::Callee> CallMatcher::find_callees(const TrafficLog& caller) {
  std::vector<CallModel::Callee> callees;
  for (std::size_t number = 0; number < logs_.size() && !caller.calls.empty(); ++number) {
    const TrafficLog& log = *logs_[number];
    const Nanos distance = time_between(caller, log);
    const auto nearer = std::ranges::count_if(logs_, [&](const TrafficLog* each) {
      return each->service == log.service && time_between(caller, *each) < distance;
    });
    if (log.service == caller.service || static_cast<std::size_t>(nearer) >= kDistantLogsTried) continue;
    std::optional<RequestIndex>& index = indexes_[number];
    if (!index) index.emplace(log);
    if (const std::optional<ClockFit> fit = fit_clocks(caller, *index))
      callees.push_back({&*index, number, first_requests_[number], *fit});
  }
  return callees;
}

double CallMatcher::rate_of(std::size_t log, EndpointId endpoint, double claimed) const {
  const double all = request_counts_[log][index_of(endpoint)];
  return std::max(all - claimed + 1, kLeastShareOfBystanders * all) /
         static_cast<double>(logs_[log]->watched());
}

// The chances teach the models, and the models give better chances, in turn.
void CallMatcher::match_all() {
  Assignment assignment(is_taken_.size());
  std::vector<CoveredCall> covered;
  std::vector<CallModel::Clues> clues;
  for (std::size_t log = 0; log < logs_.size(); ++log) {
    for (std::size_t call = 0; call < logs_[log]->calls.size(); ++call) {
      const CallModel::Options options = callers_[log].model.options_for(logs_[log]->calls[call]);
      if (!options.is_covered) continue;
      covered.push_back({log, call, clues.size()});
      assignment.add_call(options.candidates);
      clues.insert(clues.end(), options.clues.begin(), options.clues.end());
    }
  }
  const auto for_each_call = [&](auto visit) {
    for (std::size_t number = 0; number < covered.size(); ++number) {
      const auto [log, call, first_clue] = covered[number];
      const std::span<Candidate> candidates = assignment.candidates_of(number);
      visit(covered[number], callers_[log].model, logs_[log]->calls[call], candidates,
            std::span<const CallModel::Clues>(clues).subspan(first_clue, candidates.size()));
    }
  };

  std::vector<std::vector<double>> claimed = request_counts_;
  std::vector<std::vector<double>> rates = request_counts_;
  for (std::vector<double>& each : claimed) std::ranges::fill(each, 0);
  for (int round = 0; round <= kRoundsOfLearning; ++round) {
    for (std::size_t log = 0; log < logs_.size(); ++log) {
      for (std::size_t endpoint = 0; endpoint < rates[log].size(); ++endpoint)
        rates[log][endpoint] =
            rate_of(log, id_at<EndpointId>(endpoint), std::exchange(claimed[log][endpoint], 0));
    }
    for_each_call(
        [&](CoveredCall /*place*/, const CallModel& model, const SentCall& call, auto candidates, auto own) {
          model.weigh(call, candidates, own, round > 0,
                      [&](std::size_t log, EndpointId endpoint) { return rates[log][index_of(endpoint)]; });
        });
    assignment.propagate(round == kRoundsOfLearning ? kLastRoundsOfPropagation : kRoundsOfPropagation);
    if (round == kRoundsOfLearning) assignment.allow_for_swaps();
    for (Caller& caller : callers_) caller.model.forget(round >= kRoundsWithOneLength);
    for_each_call([&](CoveredCall place, CallModel& model, const SentCall& call, auto candidates, auto own) {
      model.learn(call, candidates, own);
      for (std::size_t index = 0; index < own.size(); ++index) {
        claimed[model.callees()[own[index].callee].log][index_of(own[index].endpoint)] +=
            candidates[index].chance * logs_[place.log]->thinning;
      }
    });
  }

  for (std::size_t log = 0; log < logs_.size(); ++log) {
    for (std::size_t call = 0; call < logs_[log]->calls.size(); ++call)
      callers_[log].matches[call] = guess(callers_[log].model, logs_[log]->calls[call]);
  }
  for_each_call(
      [&](CoveredCall place, const CallModel& model, const SentCall& call, auto candidates, auto own) {
        const CallMatch match = callers_[place.log].matches[place.call] = judge(model, call, candidates, own);
        if (match.outcome == Outcome::matched) is_taken_[first_requests_[match.log] + match.request] = true;
      });
}

// For a call that no recorded request is likely to have served.
CallMatch CallMatcher::guess(const CallModel& model, const SentCall& call) {
  if (!model.misses_its_callees(call)) return {Outcome::elsewhere};
  const CallModel::Callee* usual = model.usual_callee(call.site);
  if (usual == nullptr) return {.is_covered = false};
  return {.outcome = Outcome::to_callee, .log = usual->log, .is_covered = false};
}

CallMatch CallMatcher::judge(const CallModel& model, const SentCall& call,
                             std::span<const Candidate> candidates,
                             std::span<const CallModel::Clues> clues) const {
  CallMatch match = judge_by_requests(model, call, candidates, clues);
  const CallModel::Callee* paused = model.paused_callee(call);
  if (paused == nullptr || (match.outcome == Outcome::matched && match.log != paused->log)) return match;
  const bool is_by_id = std::ranges::any_of(clues, &CallModel::Clues::has_trace_id);
  if (match.outcome != Outcome::matched || !is_by_id)
    match = {.outcome = Outcome::to_callee, .log = paused->log, .offset = paused->fit.offset_at(call)};
  match.pause = logs_[paused->log]->pause_at(paused->fit.start_for(call));
  return match;
}

CallMatch CallMatcher::judge_by_requests(const CallModel& model, const SentCall& call,
                                         std::span<const Candidate> candidates,
                                         std::span<const CallModel::Clues> clues) const {
  const auto best = std::ranges::max_element(candidates, {}, &Candidate::chance);
  if (best == candidates.end()) return guess(model, call);
  const std::uint32_t number = clues[best - candidates.begin()].callee;
  if (!model.goes_to(call.site, number)) return guess(model, call);
  const CallModel::Callee& callee = model.callees()[number];
  const Nanos offset = callee.fit.offset_at(call);
  if (best->chance >= kSure)
    return {Outcome::matched, callee.log, best->request - callee.first_request, offset};
  double anywhere = 0;
  double inside = 0;
  double in_transit = 0;
  Nanos at_most = 0;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const double chance = candidates[index].chance;
    anywhere += chance;
    if (clues[index].callee != number) continue;
    const IncomingRequest& request =
        logs_[callee.log]->requests[candidates[index].request - callee.first_request];
    const double share =
        static_cast<double>(request.duration() + callee.fit.transit()) / static_cast<double>(call.duration());
    inside += share >= kMostOfACall || request.is_open ? chance : 0;
    if (share > 1 - kMostOfACall || request.is_open) continue;
    in_transit += chance;
    if (chance >= kPlausible) at_most = std::max(at_most, request.duration());
  }
  if (inside >= kSure) {
    return {.outcome = Outcome::to_callee,
            .log = callee.log,
            .offset = offset,
            .witnesses = witnesses_among(candidates, clues, number, callee)};
  }
  if (inside >= 1 - kUnlikely) return {Outcome::to_callee, callee.log};
  if (in_transit >= kSure) return {.outcome = Outcome::in_transit, .log = callee.log, .at_most = at_most};
  return anywhere < kUnlikely ? guess(model, call) : CallMatch{};
}

CallMatch CallMatcher::match(std::size_t log, const OutgoingCall& call, bool is_open,
                             const StackTable& stacks) const {
  const Caller& caller = callers_[log];
  if (caller.model.callees().empty()) return {};
  const std::vector<SentCall>& calls = logs_[log]->calls;
  const auto known = std::ranges::lower_bound(calls, call.began, {}, &SentCall::began);
  if (known != calls.end() && known->began == call.began) return caller.matches[known - calls.begin()];

  const auto site = caller.site_numbers.find(site_key_of(call, stacks));
  const SentCall alone{.began = call.began,
                       .sent = call.sent,
                       .answered = call.answered,
                       .site = site == caller.site_numbers.end()
                                   ? static_cast<std::uint32_t>(caller.site_numbers.size())
                                   : site->second,
                       .is_open = is_open};
  CallModel::Options options = caller.model.options_for(alone);
  if (!options.is_covered) return guess(caller.model, alone);
  caller.model.weigh(
      alone, options.candidates, options.clues, false,
      [this](std::size_t callee, EndpointId endpoint) { return rate_of(callee, endpoint, 0); });
  for (Candidate& each : options.candidates) each.unclaimed = is_taken_[each.request] ? 0 : 1;
  share_out(options.candidates);
  return judge(caller.model, alone, options.candidates, options.clues);
}

}  // namespace longpole
