#include "analysis/downstream/assignment.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

namespace longpole {
namespace {

double weight_of(const Candidate& candidate) {
  return candidate.odds * candidate.unclaimed;
}

double total_weight(std::span<const Candidate> candidates) {
  double total = 0;
  for (const Candidate& each : candidates) total += weight_of(each);
  return total;
}

// Null if the call is more likely to have none of them.
Candidate* favourite_of(std::span<Candidate> candidates) {
  const auto best = std::ranges::max_element(candidates, {}, &Candidate::chance);
  return best == candidates.end() || best->chance < 0.5 ? nullptr : &*best;
}

}  // namespace

void share_out(std::span<Candidate> candidates) {
  const double total = 1 + total_weight(candidates);
  for (Candidate& each : candidates) each.chance = weight_of(each) / total;
}

void Assignment::add_call(std::span<const Candidate> candidates) {
  candidates_.insert(candidates_.end(), candidates.begin(), candidates.end());
  ends_.push_back(candidates_.size());
}

std::span<Candidate> Assignment::candidates_of(std::size_t call) {
  return std::span(candidates_).subspan(ends_[call], ends_[call + 1] - ends_[call]);
}

// A call claims a request as strongly as it prefers that one to all its others. While it runs, `chance` holds
// the claim.
void Assignment::propagate(int rounds) {
  const std::size_t calls = ends_.size() - 1;
  for (int round = 0; round < rounds; ++round) {
    for (const Candidate& each : candidates_) claims_[each.request] = 0;
    for (std::size_t call = 0; call < calls; ++call) {
      const double total = total_weight(candidates_of(call));
      for (Candidate& each : candidates_of(call)) {
        each.chance = each.odds / (1 + std::max(0.0, total - weight_of(each)));
        claims_[each.request] += each.chance;
      }
    }
    for (Candidate& each : candidates_)
      each.unclaimed = 1 / (1 + std::max(0.0, claims_[each.request] - each.chance));
  }
  for (std::size_t call = 0; call < calls; ++call) share_out(candidates_of(call));
}

void Assignment::allow_for_swaps() {
  struct Holder {
    std::size_t call = 0;
    double odds = 0;
  };
  const std::size_t calls = ends_.size() - 1;
  boost::unordered_flat_map<std::uint32_t, Holder> holders;
  for (std::size_t call = 0; call < calls; ++call) {
    if (const Candidate* own = favourite_of(candidates_of(call))) holders[own->request] = {call, own->odds};
  }
  for (std::size_t call = 0; call < calls; ++call) {
    const Candidate* own = favourite_of(candidates_of(call));
    if (own == nullptr) continue;
    double total = 1;
    for (Candidate& other : candidates_of(call)) {
      const auto holder = holders.find(other.request);
      if (holder == holders.end() || holder->second.call == call) continue;
      const std::span<Candidate> rivals = candidates_of(holder->second.call);
      const auto back = std::ranges::find(rivals, own->request, &Candidate::request);
      if (back == rivals.end()) continue;
      const double swap = own->chance * (other.odds / own->odds) * (back->odds / holder->second.odds);
      other.chance += swap;
      total += swap;
    }
    for (Candidate& each : candidates_of(call)) each.chance /= total;
  }
}

}  // namespace longpole
