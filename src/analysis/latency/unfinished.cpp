#include "analysis/latency/unfinished.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/blame/suspects.h"
#include "analysis/ranking_thresholds.h"
#include "model/name_hints.h"

namespace longpole {
namespace {

using Waiters = StretchRecord::Waiters;

bool has_long_poll_name(std::string_view endpoint, Chain chain, const StackTable& stacks) {
  bool is_named = is_named_as_long_poll(endpoint);
  for (StackId at = chain.front().stack; at != StackId::none; at = stacks.caller(at))
    is_named |= stacks.owner(at) >= Owner::dependency && is_named_as_long_poll(stacks.name(at));
  return is_named;
}

class StuckFinder {
 public:
  StuckFinder(const EndpointLatency& endpoint, const StretchRecord& stretch, const ChainTable& chains)
      : endpoint_(endpoint),
        peers_(endpoint.percentiles),
        stretch_(stretch),
        flow_(stretch.flow_of(endpoint.id)),
        chains_(chains) {}

  void add_to(StuckRequests& found, std::vector<WeightedRequest>& sample) const {
    const Nanos least = std::max({std::clamp(stretch_.length() / 2, kYoungestStuck, kOldEnoughToBeStuck),
                                  flow_.longest_late_end,
                                  std::min(kP99sOfAStuckRequest * peers_.p99,
                                           std::max(kMediansOfAStuckRequest * peers_.p50, peers_.max))});
    std::vector<const Waiters*> stuck;
    std::uint64_t count = 0;
    const auto is_old = [&](const Waiters& waiters) {
      return waiters.oldest >= least && !waiters.sample.empty();
    };
    // Where many of an endpoint's requests are stuck, those that wait at another step are too.
    const bool is_jammed = std::ranges::any_of(flow_.waiters, [&](const auto& entry) {
      const Waiters& waiters = entry.second;
      return is_old(waiters) && waiters.ages.size() >= kFewStuck &&
             (!waiters.may_await_event || is_past_waiting(waiters));
    });
    for (const auto& [place, waiters] : flow_.waiters) {
      if (!is_old(waiters)) continue;
      if (waiters.may_await_event && !is_past_waiting(waiters, is_jammed)) {
        found.long_polls += waiters.ages.size();
        continue;
      }
      stuck.push_back(&waiters);
      count += count_late(waiters);
    }
    if (count < kFewStuck)
      std::erase_if(stuck, [this](const Waiters* each) { return may_just_be_long(*each); });

    for (const Waiters* waiters : stuck) {
      Unfinished& all = found.stuck ? *found.stuck : found.stuck.emplace();
      const std::uint64_t late = count_late(*waiters);
      all.count += late;
      all.began_earlier += waiters->began_earlier;
      all.oldest = std::max(all.oldest, waiters->oldest);
      for (const RequestSummary& each : waiters->sample)
        sample.push_back({&each, static_cast<double>(late) / static_cast<double>(waiters->sample.size())});
    }
  }

 private:
  // Where one is stuck, so are the younger ones that have outlasted a normal request.
  [[nodiscard]] std::uint64_t count_late(const Waiters& waiters) const {
    const Nanos normal = std::min({peers_.p99, kMediansOfAStuckRequest * peers_.p50, waiters.oldest});
    return static_cast<std::uint64_t>(
        std::ranges::count_if(waiters.ages, [&](Nanos age) { return age >= normal; }));
  }

  [[nodiscard]] Chain main_wait_of(const Waiters& waiters) const {
    static constexpr std::array<Link, 1> kUnknownWait{};
    const auto& parts = std::ranges::max_element(waiters.sample, {}, &RequestSummary::duration)->parts;
    return parts.empty() ? Chain(kUnknownWait)
                         : chains_[std::ranges::max_element(parts, {}, &RequestSummary::Part::time)->chain];
  }

  [[nodiscard]] bool may_just_be_long(const Waiters& waiters) const {
    if (std::ranges::any_of(main_wait_of(waiters), &Link::closes_cycle)) return false;
    if (peers_.count > 0) return waiters.oldest < kP99sOfAStuckRequest * peers_.max;
    return std::ranges::none_of(main_wait_of(waiters), &Link::waits_for_holder) &&
           waiters.oldest < std::min(kLoneStuck, stretch_.length() / 10 * 9);
  }

  // Whether something shows that this wait for an event is no long poll.
  [[nodiscard]] bool is_past_waiting(const Waiters& waiters, bool is_jammed = false) const {
    const Chain chain = main_wait_of(waiters);
    const StackTable& stacks = chains_.stacks();
    if (has_long_poll_name(endpoint_.name, chain, stacks)) return false;
    const bool has_holder = chain.size() > 1 && !awaits_event(chain.back(), stacks);
    const bool has_quick_peers = peers_.count >= kQuickPeers && peers_.p90 < kYoungestStuck;
    const bool is_all_still = 2 * stretch_.since_last_end() > stretch_.length() && flow_.late_ends == 0 &&
                              peers_.max < kYoungestStuck && chain.front().stack != StackId::none;
    return is_jammed || has_holder || has_quick_peers || is_all_still || piles_up(waiters);
  }

  // Clients that poll come all at once as a service starts, and later only as fast as they leave.
  [[nodiscard]] bool piles_up(const Waiters& waiters) const {
    const std::uint64_t left = flow_.late_ends + stretch_.flow_of(kUnknownEndpoint).late_ends + peers_.count;
    if (waiters.ages.size() - waiters.began_earlier < kPileOfWaiters + 2 * left) return false;
    const Nanos quarter = stretch_.length() / 4;
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int part) {
      return std::ranges::any_of(waiters.ages,
                                 [&](Nanos age) { return age / std::max<Nanos>(quarter, 1) == part; });
    });
  }

  const EndpointLatency& endpoint_;
  const Percentiles& peers_;
  const StretchRecord& stretch_;
  const StretchRecord::Flow& flow_;
  const ChainTable& chains_;
};

}  // namespace

StuckRequests find_stuck(const EndpointLatency& finished, const LatencyCollector& collector,
                         const Blamer& blamer) {
  StuckRequests found;
  std::vector<WeightedRequest> sample;
  for (const auto& [replica, stretch] : collector.stretches())
    StuckFinder(finished, stretch, collector.chains()).add_to(found, sample);
  if (!found.stuck) return found;
  found.stuck->causes = causes_of_all(sample, finished.name, collector.chains(), blamer);
  for (Cause& cause : found.stuck->causes) cause.p99_without = finished.percentiles.p99;
  return found;
}

EndpointLatency::LongPoll judge_long_poll(const EndpointLatency& endpoint, const StackTable& stacks) {
  using LongPoll = EndpointLatency::LongPoll;
  if (endpoint.percentiles.p90 < kShortestLongPoll || !endpoint.most_time) return LongPoll::no;
  const Chain chain = endpoint.most_time->blame.chain;
  if (!std::ranges::all_of(chain, [&](const Link& link) { return awaits_event(link, stacks); }))
    return LongPoll::no;
  if (has_long_poll_name(endpoint.name, chain, stacks)) return LongPoll::yes;
  return endpoint.percentiles.p90 >= 2 * kShortestLongPoll ? LongPoll::maybe : LongPoll::no;
}

std::vector<Cause> causes_of_all(std::span<const WeightedRequest> requests, std::string_view handler,
                                 const ChainTable& chains, const Blamer& blamer) {
  TimeProfile profile = mean_profile(requests);
  const double total = total_of(profile);
  // The start of a long wait may be older than the history that was kept.
  std::erase_if(profile, [&](const auto& entry) {
    const Chain chain = chains[entry.first];
    return kind_of(chain) == Kind::other && site_of(chain, chains.stacks()).stack == StackId::none;
  });
  std::vector<Cause> causes;
  for (const Suspect& suspect : SuspectFinder(chains, blamer, {}, handler).compare(profile)) {
    if (causes.size() == kMaxCauses || suspect.excess < kLeastShare * total) break;
    Cause& cause =
        causes.emplace_back(Cause{suspect.blame, std::llround(suspect.excess), suspect.excess / total});
    double held_up = 0;
    Nanos longest = -1;
    for (const auto& [summary, weight] : requests) {
      const Nanos time = suspect.time_in(*summary);
      held_up += 4 * time >= summary->duration ? weight : 0;
      if (time > longest) cause.example = summary->id;
      longest = std::max(longest, time);
    }
    cause.tail_requests = std::max<std::uint64_t>(1, std::llround(held_up));
  }
  return causes;
}

}  // namespace longpole
