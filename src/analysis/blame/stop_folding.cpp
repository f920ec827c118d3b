#include "analysis/blame/stop_folding.h"

#include <algorithm>
#include <span>

#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

double excess_of_all(std::span<const ChainExcess> members) {
  double sum = 0;
  for (const ChainExcess& member : members) sum += member.excess();
  return sum;
}

}  // namespace

void fold_stretching(std::vector<ChainExcess>& stops, std::vector<Suspect>& suspects,
                     const ChainTable& chains, const SuspectFinder& finder) {
  const StackTable& stacks = chains.stacks();
  for (Suspect& suspect : suspects) {
    const Blame& blame = suspect.blame;
    const bool is_long =
        suspect.excess >= static_cast<double>(finder.is_usual(blame.frame) ? kHostNoise : kJitter);
    if (stops.empty() || !is_on_cpu(blame.kind) || !blame.names_code() || !is_long) continue;
    const std::span<const ChainExcess> inside =
        std::ranges::stable_partition(stops, [&](const ChainExcess& each) {
          const std::vector<StackId> frames = call_path_of(chains[each.chain], stacks).frames;
          return std::ranges::none_of(frames,
                                      [&](StackId frame) { return is_within(frame, blame.frame, stacks); });
        });
    const double stretched = excess_of_all(inside);
    if (stretched <= 0 || stretched > kMostStretching * suspect.excess) continue;
    Suspect stop = make_suspect(inside, TextId::none, chains, finder.blamer());
    stop.stretched = stretched;
    suspect.absorb(stop);
    stops.resize(stops.size() - inside.size());
  }
}

void fold_unexplained_stops(std::vector<Suspect>& suspects) {
  const auto kind_of_suspect = [](const Suspect& each) { return each.blame.kind; };
  const auto throttled = std::ranges::find(suspects, Kind::throttled, kind_of_suspect);
  const auto unexplained = std::ranges::find(suspects, Kind::off_cpu, kind_of_suspect);
  if (throttled == suspects.end() || unexplained == suspects.end() ||
      kMostUnexplainedStops * throttled->excess <= std::max(0.0, unexplained->excess))
    return;
  throttled->absorb(*unexplained);
  suspects.erase(unexplained);
}

}  // namespace longpole
