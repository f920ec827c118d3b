#include "analysis/compare/slowdown.h"

#include <algorithm>
#include <utility>

#include "analysis/compare/exceedance.h"

namespace longpole {
namespace {

// Timers and the host's scheduler can cause a smaller slowdown, so one counts only if the median doubles.
constexpr Nanos kLeastSlowdown = kMillisecond;
// The z-scores that a slowdown needs. A noisy host cannot invent a function, so time in code that the earlier
// run did not have needs less evidence.
constexpr double kClearEvidence = 2.8;
constexpr double kEvidenceForNewCode = 1.6;
constexpr double kNewCodeRatio = 50;
constexpr std::size_t kMaxChangedCauses = 5;
constexpr double kLeastShareOfChange = 0.05;

}  // namespace

bool Slowdown::passes(double limit, bool at_p99) const {
  const Percentiles& before = from_.profiles.percentiles;
  const Percentiles& after = to_.profiles.percentiles;
  const auto [earlier, later] = at_p99 ? std::pair(before.p99, after.p99) : std::pair(before.p50, after.p50);
  if (static_cast<double>(later) <= (1 + limit) * static_cast<double>(earlier)) return false;
  if (later - earlier < kLeastSlowdown && after.p50 < 2 * before.p50) return false;
  const double evidence = evidence_of_slowdown(from_.durations, to_.durations, 1 + limit);
  return evidence >= kClearEvidence || (evidence >= kEvidenceForNewCode && is_new_code(at_p99));
}

bool Slowdown::is_striking() const {
  const Nanos earlier = from_.profiles.percentiles.p99;
  return to_.profiles.percentiles.p99 - earlier >= std::max(earlier, kLeastSlowdown);
}

std::vector<Suspect> Slowdown::suspects(bool at_p99) const {
  const auto profile = at_p99 ? &EndpointProfiles::slow : &EndpointProfiles::typical;
  const TimeProfile& before = from_.profiles.*profile;
  const TimeProfile& after = to_.profiles.*profile;
  std::vector<Suspect> found = SuspectFinder(chains_, blamer_, before, name_).compare(after);
  const double least = kLeastShareOfChange * std::max(total_of(after) - total_of(before), 0.0);
  std::erase_if(found, [least](const Suspect& suspect) { return suspect.excess < least; });
  found.resize(std::min(found.size(), kMaxChangedCauses));
  return found;
}

bool Slowdown::is_new_code(bool at_p99) const {
  const std::vector<Suspect> found = suspects(at_p99);
  if (found.empty()) return false;
  const Suspect& first = found.front();
  const Kind kind = first.blame.kind;
  const bool could_be_host = traits_of(kind).host_can_cause || first.blame.is_guess();
  const StackTable& stacks = chains_.stacks();
  const TextId function = stacks.enclosing(first.blame.frame);
  double earlier = 0;
  for (const auto& [chain, use] : from_.profiles.slow) {
    const bool is_under =
        std::ranges::any_of(call_path_of(chains_[chain], stacks).frames,
                            [&](StackId frame) { return stacks.enclosing(frame) == function; });
    // A chain with no time was seen outside the tail of the earlier run, so it is not new code either.
    if (is_under && kind_of(chains_[chain]) == kind) earlier += use.time > 0 ? use.time : first.excess;
  }
  return !could_be_host && kNewCodeRatio * earlier < first.excess;
}

}  // namespace longpole
