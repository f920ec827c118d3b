#include "analysis/backlog.h"

#include <algorithm>
#include <functional>

namespace longpole {
namespace {

// A hold-up much smaller than the wait for a CPU did not make it.
constexpr double kLeastOfBacklog = 0.5;
// Nor does a wait much smaller than the hold-up stand out from the usual ones.
constexpr double kMostOfBacklog = 10;
// Of the wait for a CPU, this much must fall in the requests that were held up.
constexpr double kLeastTogether = 0.75;

// The code to blame is not the request's own, so it may have held up others too.
bool holds_up_others(const Suspect& suspect, const StackTable& stacks) {
  const Chain chain = suspect.blame.chain;
  const bool is_queue = chain.front().kind == Kind::lock || chain.front().kind == Kind::channel;
  return suspect.blame.kind == Kind::gc_pause ||
         (suspect.blame.kind != Kind::runnable && is_queue && &site_of(chain, stacks) != &chain.front());
}

bool come_together(const Suspect& holdup, const Suspect& backlog, std::span<const WeightedRequest> tail) {
  double all = 0;
  double together = 0;
  for (const auto& [summary, weight] : tail) {
    const double waited =
        weight * std::max(0.0, static_cast<double>(backlog.time_in(*summary)) - backlog.typical);
    all += waited;
    if (static_cast<double>(holdup.time_in(*summary)) - holdup.typical >= holdup.excess / 4)
      together += waited;
  }
  return together >= kLeastTogether * all;
}

}  // namespace

void fold_backlog(std::vector<Suspect>& suspects, std::span<const WeightedRequest> tail,
                  const SuspectFinder& finder) {
  const auto backlog =
      std::ranges::find(suspects, Kind::runnable, [](const Suspect& each) { return each.blame.kind; });
  if (backlog == suspects.end()) return;
  // Anything but the requests' everyday work that took the CPUs is a cause of its own.
  const Blame& hog = backlog->blame;
  if (hog.frame != StackId::none && !finder.is_usual(hog.frame)) return;

  const auto holdup = std::ranges::find_if(suspects, [&](const Suspect& each) {
    return each.excess >= kLeastOfBacklog * backlog->excess && holds_up_others(each, finder.stacks()) &&
           come_together(each, *backlog, tail);
  });
  if (holdup == suspects.end() || holdup->excess > kMostOfBacklog * backlog->excess) return;
  holdup->absorb(*backlog);
  holdup->backlog = backlog->excess;
  suspects.erase(backlog);
  std::ranges::stable_sort(suspects, std::greater{}, &Suspect::excess);
}

}  // namespace longpole
