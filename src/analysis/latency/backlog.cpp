#include "analysis/latency/backlog.h"

#include <algorithm>
#include <functional>

#include "analysis/blame/blame.h"
#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

bool waits_for_other_code(Chain chain, const StackTable& stacks) {
  const bool is_queue = chain.front().kind == Kind::lock || chain.front().kind == Kind::channel;
  return is_queue && &site_of(chain, stacks) != &chain.front();
}

bool holds_up_others(const Suspect& suspect, const StackTable& stacks) {
  const Kind kind = suspect.blame.kind;
  return kind == Kind::gc_pause ||
         (kind != Kind::runnable && waits_for_other_code(suspect.blame.chain, stacks));
}

// Whether the awaited code is run by another request. Its stack then has the same outermost function as the
// waiter's, which the stack of the request's own child does not.
bool is_run_by_peer(Chain chain, const StackTable& stacks) {
  const auto entry = [&](StackId stack) {
    while (stacks.caller(stack) != StackId::none) stack = stacks.caller(stack);
    return stacks.function(stack);
  };
  return entry(site_of(chain, stacks).stack) == entry(chain.front().stack);
}

// Whether `suspect` is only a wait behind other requests' usual work. Any other wait is a cause of its own.
bool is_wait_for_peers(const Suspect& suspect, const Suspect& holdup, const SuspectFinder& finder) {
  const Blame& blame = suspect.blame;
  if (blame.kind == Kind::runnable) return blame.frame == StackId::none || finder.is_usual(blame.frame);
  return finder.is_usual(blame.frame) && !finder.is_usual(holdup.blame.frame) &&
         waits_for_other_code(blame.chain, finder.stacks()) &&
         blame.chain.front() == holdup.blame.chain.front() && is_run_by_peer(blame.chain, finder.stacks());
}

bool come_together(const Suspect& holdup, const Suspect& backlog, std::span<const WeightedRequest> tail) {
  double all = 0;
  double together = 0;
  for (const auto& [summary, weight] : tail) {
    const double waited =
        weight * std::max(0.0, static_cast<double>(backlog.time_in(*summary)) - backlog.typical);
    all += waited;
    if (holdup.affects(*summary)) together += waited;
  }
  return together >= kLeastTogether * all;
}

}  // namespace

void fold_backlog(std::vector<Suspect>& suspects, std::span<const WeightedRequest> tail,
                  const SuspectFinder& finder) {
  const auto holdup = std::ranges::find_if(
      suspects, [&](const Suspect& each) { return holds_up_others(each, finder.stacks()); });
  if (holdup == suspects.end()) return;
  const Suspect alone = *holdup;  // NOLINT(performance-unnecessary-copy-initialization): the loop adds to it.
  for (Suspect& other : suspects) {
    const bool is_in_proportion =
        other.excess >= kSmallestBacklog * alone.excess && other.excess <= kLargestBacklog * alone.excess;
    if (&other == &*holdup || !is_in_proportion || !is_wait_for_peers(other, alone, finder) ||
        !come_together(alone, other, tail))
      continue;
    holdup->absorb(other);
    holdup->backlog += other.excess;
    other.chains.clear();
  }
  std::erase_if(suspects, [](const Suspect& each) { return each.chains.empty(); });
  std::ranges::stable_sort(suspects, std::greater{}, &Suspect::excess);
}

}  // namespace longpole
