#include "analysis/blame/hops.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "analysis/blame/suspects.h"
#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

using ChainSet = std::vector<ChainId>;  // Sorted.

// Where a chain's time is, once its call has been looked for in the other services.
enum class Whereabouts : std::uint8_t { caller, callee, transit, unfollowed };

Whereabouts whereabouts_of(ChainId chain, const ChainTable& chains) {
  const std::optional<ChainId> rest = chains.rest_of(chain);
  if (!rest) return Whereabouts::caller;
  const Link& hop = chains[*rest].front();
  if (hop.role == Role::called) return Whereabouts::callee;
  return hop.wait_on == WaitOn::transit ? Whereabouts::transit : Whereabouts::unfollowed;
}

class CallFollower {
 public:
  CallFollower(const Suspect& caller, const TimeProfile& slow, const TimeProfile& typical,
               const ChainTable& chains, const Blamer& blamer)
      : caller_(caller), chains_(chains), blamer_(blamer) {
    const auto is_its = [&](ChainId chain) {
      return std::ranges::binary_search(caller.chains, chains.head_of(chain));
    };
    for (const auto& [chain, use] : slow) {
      if (is_its(chain))
        members_.push_back({chain, use, typical.contains(chain) ? typical.at(chain) : ChainUse{}});
    }
    for (const auto& [chain, use] : typical) {
      if (is_its(chain) && !slow.contains(chain)) members_.push_back({chain, {}, use});
    }
    std::ranges::sort(members_, {}, &ChainExcess::chain);
  }

  std::vector<Suspect> follow(std::span<const WeightedRequest> slow_requests) {
    if (!is_callees_fault()) return {unfollowed()};
    even_out();
    std::vector<Suspect> suspects = rank_callee(slow_requests);
    if (const Members transit = members_in(Whereabouts::transit); !transit.empty())
      suspects.push_back(suspect_of(transit));
    Members rest = members_in(Whereabouts::unfollowed);
    estimate(suspects, rest);
    std::ranges::copy(members_in(Whereabouts::caller), std::back_inserter(rest));
    if (!rest.empty()) suspects.push_back(suspect_of(rest));
    return suspects;
  }

 private:
  using Members = std::vector<ChainExcess>;

  [[nodiscard]] bool is_of_call(const ChainExcess& member) const {
    return std::ranges::binary_search(caller_.described, chains_.head_of(member.chain));
  }

  // Any other time under the same function stays the caller's.
  [[nodiscard]] Whereabouts place_of(const ChainExcess& member) const {
    return is_of_call(member) ? whereabouts_of(member.chain, chains_) : Whereabouts::caller;
  }

  [[nodiscard]] bool is_followed(const ChainExcess& member) const {
    return place_of(member) == Whereabouts::callee || place_of(member) == Whereabouts::transit;
  }

  [[nodiscard]] Members members_in(Whereabouts place) const {
    Members some;
    std::ranges::copy_if(members_, std::back_inserter(some),
                         [&](const ChainExcess& each) { return place_of(each) == place; });
    return some;
  }

  // A holder is not to blame if it usually holds on only briefly.
  [[nodiscard]] bool is_callees_fault() const {
    const Blame& blame = caller_.blame;
    if (blame.calls.are_many || std::ranges::none_of(members_, [&](const ChainExcess& each) {
          return place_of(each) != Whereabouts::caller;
        }))
      return false;
    if (!blame.hold) return true;
    const std::optional<double> usual =
        blamer_.contexts().usual_time(call_path_of(blame.chain, chains_.stacks()).frames);
    return usual && caller_.excess >= kTimesAUsualCall * *usual;
  }

  [[nodiscard]] Suspect unfollowed() const {
    Suspect whole = caller_;
    whole.chains = whole.described = whole.counted = {};
    for (const ChainExcess& member : members_) {
      whole.chains.push_back(member.chain);
      if (is_of_call(member)) whole.described.push_back(member.chain);
      if (is_of_call(member) && place_of(member) != Whereabouts::callee)
        whole.counted.push_back(member.chain);
    }
    return whole;
  }

  // Slow and typical requests need not have had the same share of their calls followed, and the difference is
  // no excess. So the typical time is shared out as the slow time is.
  void even_out() {
    ChainExcess all;
    ChainExcess followed;
    for (const ChainExcess& member : members_) {
      if (!is_of_call(member)) continue;
      all.slow += member.slow;
      all.typical += member.typical;
      if (!is_followed(member)) continue;
      followed.slow += member.slow;
      followed.typical += member.typical;
    }
    if (all.slow.time <= 0) return;
    const double ratio = all.typical.time / all.slow.time;
    for (ChainExcess& member : members_) {
      if (!is_of_call(member)) continue;
      if (is_followed(member) && followed.typical.time > 0) {
        member.typical.time *= ratio * followed.slow.time / followed.typical.time;
        member.typical.calls *= all.typical.time / followed.typical.time * followed.slow.time / all.slow.time;
      } else {
        member.typical = {ratio * member.slow.time, member.slow.calls};
      }
    }
  }

  [[nodiscard]] Suspect suspect_of(const Members& members) const {
    const StackTable& stacks = chains_.stacks();
    Members seen = members;
    for (ChainExcess& each : seen) {
      if (whereabouts_of(each.chain, chains_) == Whereabouts::callee)
        each.chain = chains_.head_of(each.chain);
    }
    Suspect suspect = make_suspect(seen, stacks.enclosing(caller_.blame.frame), chains_, blamer_);
    suspect.blame.calls.are_many = false;
    std::ranges::transform(members, suspect.chains.begin(), &ChainExcess::chain);
    std::ranges::sort(suspect.chains);
    return suspect;
  }

  [[nodiscard]] std::vector<Suspect> rank_callee(std::span<const WeightedRequest> slow_requests) const {
    const Members inside = members_in(Whereabouts::callee);
    TimeProfile slow;
    TimeProfile typical;
    for (const ChainExcess& member : inside) {
      const ChainId rest = chains_.rest_of(member.chain).value();
      slow[rest] += member.slow;
      if (member.typical.time > 0) typical[rest] += member.typical;
    }
    const RequestView view(slow_requests, [&](ChainId chain) {
      return std::ranges::binary_search(inside, chain, {}, &ChainExcess::chain) ? chains_.rest_of(chain)
                                                                                : std::nullopt;
    });
    std::vector<Suspect> suspects = compare_by_service(slow, typical, view.requests());
    for (Suspect& suspect : suspects) put_behind_call(suspect, inside);
    return suspects;
  }

  // Each service has pauses and CPUs of its own, so each is ranked alone.
  [[nodiscard]] std::vector<Suspect> compare_by_service(
      const TimeProfile& slow, const TimeProfile& typical,
      std::span<const WeightedRequest> slow_requests) const {
    std::map<ServiceId, std::pair<TimeProfile, TimeProfile>> services;
    for (const auto& entry : slow) services[chains_[entry.first].front().service].first.insert(entry);
    for (const auto& entry : typical) services[chains_[entry.first].front().service].second.insert(entry);
    std::vector<Suspect> suspects;
    for (auto& [service, profiles] : services) {
      std::ranges::move(SuspectFinder(chains_, blamer_, std::move(profiles.second), {})
                            .compare(profiles.first, slow_requests),
                        std::back_inserter(suspects));
    }
    return suspects;
  }

  // Turns a suspect of the callee's into one of the caller's.
  void put_behind_call(Suspect& suspect, const Members& inside) const {
    const ChainExcess* largest = nullptr;
    const auto whole_chains = [&](const ChainSet& rests) {
      ChainSet whole;
      for (const ChainExcess& member : inside) {
        if (!std::ranges::binary_search(rests, chains_.rest_of(member.chain).value())) continue;
        whole.push_back(member.chain);
        if (largest == nullptr || member.excess() > largest->excess()) largest = &member;
      }
      return whole;
    };
    for (ChainSet* set : {&suspect.chains, &suspect.described, &suspect.counted}) *set = whole_chains(*set);
    if (largest == nullptr) return;
    Blame& blame = suspect.blame;
    const Blame& own = caller_.blame;
    Hop hop{own.callers, blame.chain.front().service, blame.chain.front().callee};
    hop.path.push_back(own.frame);
    blame.hops.insert(blame.hops.begin(), std::move(hop));
    const Chain head = chains_[chains_.head_of(largest->chain)];
    blame.chain.insert(blame.chain.begin(), head.begin(), head.end());
  }

  // Which calls are in doubt has nothing to do with what their requests did. So where one cause explains the
  // followed calls to a service, the others to that service are taken to have it too.
  void estimate(std::vector<Suspect>& suspects, Members& unfollowed) const {
    const auto first = std::ranges::max_element(suspects, {}, &Suspect::excess);
    if (first == suspects.end()) return;
    const Chain chain = first->blame.chain;
    const ServiceId callee = chain[first_leg(chain).size()].service;
    const std::span<const ChainExcess> alike = std::ranges::stable_partition(
        unfollowed, [&](const ChainExcess& each) { return chains_[each.chain].back().service != callee; });
    if (alike.empty()) return;
    double followed = 0;
    for (const Suspect& each : suspects) followed += std::max(0.0, each.excess);
    Suspect others = suspect_of({alike.begin(), alike.end()});
    if (others.excess <= 0 || first->excess < kShareOfFollowedCalls * followed ||
        followed < kLeastFollowedShare * (followed + others.excess))
      return;
    others.estimated = others.excess;
    first->absorb(others);
    unfollowed.resize(unfollowed.size() - alike.size());
  }

  const Suspect& caller_;
  const ChainTable& chains_;
  const Blamer& blamer_;
  Members members_;  // With whole chains, in their order.
};

}  // namespace

bool leaves_service(const TimeProfile& profile, const ChainTable& chains) {
  return std::ranges::any_of(profile,
                             [&](const auto& entry) { return chains.rest_of(entry.first).has_value(); });
}

TimeProfile as_caller_sees(const TimeProfile& profile, const ChainTable& chains) {
  TimeProfile seen;
  for (const auto& [chain, use] : profile)
    seen[chains.head_of(chain)] +=
        {use.time, whereabouts_of(chain, chains) == Whereabouts::callee ? 0 : use.calls};
  return seen;
}

RequestView::RequestView(std::span<const WeightedRequest> requests,
                         const std::function<std::optional<ChainId>(ChainId)>& swap) {
  summaries_.reserve(requests.size());
  for (const auto& [summary, weight] : requests) {
    RequestSummary& seen = summaries_.emplace_back(RequestSummary{.duration = summary->duration});
    for (const RequestSummary::Part& part : summary->parts) {
      if (const std::optional<ChainId> chain = swap(part.chain)) seen.parts.push_back({*chain, 0, part.time});
    }
    weighted_.push_back({&seen, weight});
  }
}

std::vector<Suspect> follow_calls(const Suspect& suspect, const TimeProfile& slow, const TimeProfile& typical,
                                  std::span<const WeightedRequest> slow_requests, const ChainTable& chains,
                                  const Blamer& blamer) {
  return CallFollower(suspect, slow, typical, chains, blamer).follow(slow_requests);
}

}  // namespace longpole
