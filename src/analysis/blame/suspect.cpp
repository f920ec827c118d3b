#include "analysis/blame/suspect.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

using Sort = std::pair<Kind, WaitOn>;

Sort sort_of(Chain chain, const StackTable& stacks) {
  return {kind_of(chain), wait_on_of(chain, stacks)};
}

template <class Counts>
std::vector<ChainExcess> waiting_on(std::span<const ChainExcess> members, const ChainTable& chains,
                                    Counts counts) {
  std::vector<ChainExcess> some;
  std::ranges::copy_if(members, std::back_inserter(some), [&](const ChainExcess& each) {
    return counts(wait_on_of(chains[each.chain], chains.stacks()));
  });
  return some;
}

CallCounts count_calls(std::span<const ChainExcess> members) {
  CallCounts calls;
  for (const ChainExcess& member : members) {
    calls.slow += member.slow.calls;
    calls.typical += member.typical.calls;
  }
  return calls;
}

// A call on a bare socket is counted where it is sent.
void add_calls(Suspect& suspect, std::span<const ChainExcess> members, const ChainTable& chains) {
  Blame& blame = suspect.blame;
  const WaitOn counted = blame.wait_on;
  const std::vector<ChainExcess> sent = waiting_on(members, chains, [counted](WaitOn each) {
    return each == counted || (counted == WaitOn::socket_read && each == WaitOn::socket_write);
  });
  for (const ChainExcess& each : sent) suspect.described.push_back(each.chain);
  std::ranges::sort(suspect.described);
  suspect.counted = suspect.described;
  CallCounts& calls = blame.calls = count_calls(sent);
  if (calls.slow <= 0) return;
  const double each = (suspect.excess + suspect.typical) / calls.slow;
  calls.each = std::llround(each);
  calls.are_many = !blame.hold && !traits_of(counted).unit.empty() && calls.slow >= kManyCalls &&
                   2 * (calls.slow - calls.typical) * each >= suspect.excess;
}

// A retry loop need not say so in its name: it sleeps in the requests in which it also calls again.
bool calls_again(std::span<const ChainExcess> members, const ChainTable& chains) {
  const CallCounts sent = count_calls(waiting_on(members, chains, [](WaitOn each) {
    return !traits_of(each).call_type.empty() || each == WaitOn::socket_write;
  }));
  return sent.typical >= 0.5 && sent.slow >= sent.typical + 0.5;
}

void add_rival(Suspect& suspect, std::span<const ChainExcess> members, const ChainTable& chains) {
  std::map<TextId, double> by_rival;
  for (const ChainExcess& member : members) by_rival[chains[member.chain].back().detail] += member.excess();
  const auto& [rival, excess] =
      *std::ranges::max_element(by_rival, {}, [](const auto& entry) { return entry.second; });
  suspect.blame.rival = suspect.blame.chain.back().detail =
      2 * excess >= suspect.excess ? rival : TextId::none;
}

// A function stands once, though its closures come again under a wrapper.
std::vector<StackId> without_repeats(std::span<const StackId> frames, std::span<const StackId> above,
                                     const StackTable& stacks) {
  std::vector<StackId> kept;
  for (const StackId frame : frames) {
    const auto holds = [&](StackId outer) { return is_within(frame, outer, stacks); };
    if (std::ranges::none_of(above, holds) && std::ranges::none_of(kept, holds)) kept.push_back(frame);
  }
  return kept;
}

void add_hold(Blame& blame, const CallPath& path, const Blamer& blamer) {
  const StackTable& stacks = blamer.stacks();
  const Chain chain = blame.chain;
  if (blame.is_deadlock()) {
    blame.hold = {.wait_on = std::ranges::max(chain, {}, &Link::waits_for_holder).wait_on,
                  .is_presumed = true};
    return;
  }
  const Link* wait = wait_for_holder_in(chain, stacks);
  if (wait == nullptr) return;
  if (wait == &site_of(chain, stacks)) {
    blame.hold = {wait->wait_on};
    blame.doubt = Doubt::holder_unseen;
    return;
  }
  // Behind a holder that waits for another, the request's own wait is the one to tell.
  const std::optional<std::size_t> taker = blamer.find_taker(chain, path);
  blame.hold = {std::ranges::find_if(chain, &Link::waits_for_holder)->wait_on,
                taker ? path.frames[*taker] : StackId::none, blamer.is_background(path),
                site_of(chain, stacks).is_presumed};
}

void add_code(Blame& blame, TextId function, const Blamer& blamer) {
  const StackTable& stacks = blamer.stacks();
  const CallPath path = call_path_of(blame.chain, stacks);
  const std::span frames(path.frames);
  const auto own = std::ranges::find(frames, function, [&](StackId each) { return stacks.enclosing(each); });
  const std::size_t index = std::min<std::size_t>(own - frames.begin(), frames.size() - 1);
  blame.frame = frame_for(frames, index, stacks);
  blame.function = enclosing_label(stacks, blame.frame);
  blame.callers = without_repeats(frames.first(index), {}, stacks);
  blame.via = without_repeats(frames.subspan(index + 1), frames.first(index + 1), stacks);
  const Chain chain = blame.chain;
  if (const auto wait = std::ranges::find_if(chain, waits_for_others);
      chain.back().role != Role::caused_by && wait - chain.begin() < &site_of(chain, stacks) - chain.data())
    blame.waiter = without_repeats(call_path_through({chain.begin(), wait + 1}, stacks).frames, {}, stacks);
  add_hold(blame, path, blamer);
  if (stacks.is_ambiguous(blame.frame)) blame.doubt = Doubt::ambiguous_name;
  const bool is_library = stacks.owner(blame.frame) != Owner::user;
  const bool is_cut = is_library ? stacks.outermost_first(site_of(blame.chain, stacks).stack).size() >=
                                           StackTable::kMaybeCut &&
                                       !path.has_handler
                                 : index == 0 && !path.has_handler && blamer.is_helper(blame.frame);
  if (is_cut && blame.doubt == Doubt::none) blame.doubt = Doubt::lacks_caller;
}

}  // namespace

void Suspect::absorb(const Suspect& other) {
  excess += other.excess;
  typical += other.typical;
  backlog += other.backlog;
  stretched += other.stretched;
  estimated += other.estimated;
  chains.insert(chains.end(), other.chains.begin(), other.chains.end());
  std::ranges::sort(chains);
}

Nanos Suspect::time_in(const RequestSummary& request) const {
  Nanos time = 0;
  for (const auto& part : request.parts)
    time += std::ranges::binary_search(chains, part.chain) ? part.time : 0;
  return time;
}

ChainUse Suspect::described_in(const RequestSummary& request) const {
  ChainUse use;
  for (const auto& part : request.parts) {
    if (std::ranges::binary_search(described, part.chain)) use.time += static_cast<double>(part.time);
    if (std::ranges::binary_search(counted, part.chain)) use.calls += part.calls;
  }
  return use;
}

Nanos Suspect::gain_in(const RequestSummary& request) const {
  Nanos gain = 0;
  for (auto part = request.parts.begin(); part != request.parts.end();) {
    const std::uint32_t slack = part->slack;
    Nanos time = 0;
    for (; part != request.parts.end() && part->slack == slack; ++part) {
      time += std::ranges::binary_search(chains, part->chain) ? part->time : 0;
    }
    gain += std::min(time, request.slacks[slack]);
  }
  // Typical requests need their own work, but not their share of a wait for others.
  const bool is_all_waste = blame.hold || traits_of(blame.kind).strikes_by_chance();
  return std::clamp<Nanos>(time_in(request) - (is_all_waste ? 0 : static_cast<Nanos>(typical)), 0, gain);
}

Suspect make_suspect(std::span<const ChainExcess> members, TextId function, const ChainTable& chains,
                     const Blamer& blamer) {
  const StackTable& stacks = chains.stacks();
  Suspect suspect;
  std::map<Sort, double> by_sort;
  double guessed = 0;
  for (const ChainExcess& member : members) {
    const Chain chain = chains[member.chain];
    suspect.chains.push_back(member.chain);
    suspect.excess += member.excess();
    suspect.typical += member.typical.time;
    by_sort[sort_of(chain, stacks)] += member.excess();
    guessed += site_of(chain, stacks).evidence == Evidence::next_event ? member.excess() : 0;
  }
  std::ranges::sort(suspect.chains);

  const auto excess_of = [](const auto& entry) { return entry.second; };
  const Sort main = std::ranges::max_element(by_sort, {}, excess_of)->first;
  const Chain chain = chains[std::ranges::max(members, {}, [&](const ChainExcess& each) {
                               return std::pair(sort_of(chains[each.chain], stacks) == main, each.excess());
                             }).chain];
  Blame& blame = suspect.blame = {.kind = main.first,
                                  .function = is_stop(main.first) ? "" : "(many functions)",
                                  .chain = {chain.begin(), chain.end()},
                                  .doubt = 2 * guessed > suspect.excess ? Doubt::unsampled : Doubt::none,
                                  .wait_on = main.second};
  blame.allocates = by_sort[{Kind::gc_assist, WaitOn::unknown}] >= kShareOfASecondWait * suspect.excess;
  std::erase_if(by_sort, [&](const auto& entry) {
    return entry.first.second == main.second || entry.second < kShareOfASecondWait * suspect.excess ||
           traits_of(entry.first.second).verb.empty();
  });
  if (!by_sort.empty()) blame.second_wait_on = std::ranges::max_element(by_sort, {}, excess_of)->first.second;

  if (function != TextId::none || !traits_of(blame.kind).strikes_by_chance()) {
    add_code(blame, function, blamer);
  } else if (blame.chain.back().role == Role::caused_by) {
    blame.chain.pop_back();
    blame.doubt = Doubt::none;
  }
  if (blame.kind == Kind::preempted) add_rival(suspect, members, chains);
  add_calls(suspect, members, chains);
  if (blame.wait_on == WaitOn::timer && calls_again(members, chains)) blame.wait_on = WaitOn::retry_backoff;
  return suspect;
}

}  // namespace longpole
