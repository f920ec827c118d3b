#include "analysis/blame/backlog.h"

#include <algorithm>
#include <limits>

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
  return kind == Kind::gc_pause || is_stop(kind) ||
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
  const StackTable& stacks = finder.blamer().stacks();
  const Blame& blame = suspect.blame;
  if (blame.kind == Kind::runnable) return blame.frame == StackId::none || finder.is_usual(blame.frame);
  if (is_stop(blame.kind)) return false;
  return finder.is_usual(blame.frame) && !finder.is_usual(holdup.blame.frame) &&
         waits_for_other_code(blame.chain, stacks) && blame.chain.front() == holdup.blame.chain.front() &&
         is_run_by_peer(blame.chain, stacks);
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

void fold_into(Suspect& holdup, Suspect& queue) {
  queue.backlog = queue.excess;
  holdup.absorb(queue);
  queue.chains.clear();
}

// How long the suspect's function usually has what it holds. Code that no request runs may have it for ever,
// and a holder that is not known counts as brief.
double length_of_hold(const Suspect& suspect, const Blamer& blamer) {
  const Blame& blame = suspect.blame;
  if (blame.doubt == Doubt::holder_unseen || blame.doubt == Doubt::lacks_caller) return 0;
  std::vector<StackId> frames = call_path_of(blame.chain, blamer.stacks()).frames;
  frames.erase(std::ranges::find(frames, blame.frame) + 1, frames.end());
  return blamer.contexts().usual_time(frames).value_or(std::numeric_limits<double>::max());
}

// Whoever keeps a pool's connections for long leaves the rest to queue for the others.
void fold_pool(std::vector<Suspect>& suspects, WaitOn pool, const Blamer& blamer) {
  std::vector<std::pair<Suspect*, double>> holders;
  double all = 0;
  for (Suspect& suspect : suspects) {
    if (!suspect.blame.hold || suspect.blame.hold->wait_on != pool) continue;
    holders.emplace_back(&suspect, length_of_hold(suspect, blamer));
    all += suspect.excess;
  }
  auto longest = holders.begin();
  for (auto each = holders.begin(); each != holders.end(); ++each) {
    if (each->first->excess >= kLeastShareOfAPool * all && each->second / kTimesAsLongAHold > longest->second)
      longest = each;
  }
  for (const auto& [suspect, length] : holders) {
    if (length < longest->second / kTimesAsLongAHold) fold_into(*longest->first, *suspect);
  }
}

}  // namespace

void fold_backlog(std::vector<Suspect>& suspects, std::span<const WeightedRequest> tail,
                  const SuspectFinder& finder) {
  for (const WaitOnTraits& each : kWaitOns) {
    if (each.is_pool) fold_pool(suspects, each.wait_on, finder.blamer());
  }
  const auto holdup = std::ranges::find_if(suspects, [&](const Suspect& each) {
    return !each.chains.empty() && holds_up_others(each, finder.blamer().stacks());
  });
  if (holdup == suspects.end() || tail.empty()) return;
  const Suspect alone = *holdup;  // NOLINT(performance-unnecessary-copy-initialization): the loop adds to it.
  for (Suspect& other : suspects) {
    const bool is_in_proportion =
        other.excess >= kSmallestBacklog * alone.excess && other.excess <= kLargestBacklog * alone.excess;
    if (&other != &*holdup && !other.chains.empty() && is_in_proportion &&
        is_wait_for_peers(other, alone, finder) && come_together(alone, other, tail))
      fold_into(*holdup, other);
  }
}

}  // namespace longpole
