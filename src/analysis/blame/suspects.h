// Compares where slow and typical requests spend their time, and groups the difference by what is to blame.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/blame/suspect.h"

namespace longpole {

class SuspectFinder {
 public:
  // `handler` is the endpoint's name. If it names a function, that function counts as usual. With an empty
  // `typical`, all time is excess.
  SuspectFinder(const ChainTable& chains, const Blamer& blamer, TimeProfile typical,
                std::string_view handler);

  // Returns the suspects that have any excess, largest first. `slow_requests` are those that `slow` was made
  // from, which show what strikes together.
  [[nodiscard]] std::vector<Suspect> compare(const TimeProfile& slow,
                                             std::span<const WeightedRequest> slow_requests = {}) const;

  // Whether typical requests pass through this frame's function.
  [[nodiscard]] bool is_usual(StackId frame) const { return usual_.contains(stacks_.enclosing(frame)); }
  [[nodiscard]] const TimeProfile& typical() const { return typical_; }
  [[nodiscard]] const Blamer& blamer() const { return blamer_; }

 private:
  using Members = std::vector<ChainExcess>;

  // None of the chains may lead into another service.
  [[nodiscard]] std::vector<Suspect> compare_in_service(const TimeProfile& slow, const TimeProfile& typical,
                                                        std::span<const WeightedRequest> slow_requests) const;
  [[nodiscard]] std::vector<Suspect> find_subtrees(const Members& members) const;
  [[nodiscard]] Suspect find_culprit(const Members& members) const;
  [[nodiscard]] std::size_t root_of_cut(std::span<const StackId> frames) const;

  const ChainTable& chains_;
  const StackTable& stacks_;
  const Blamer& blamer_;
  TimeProfile typical_;
  boost::unordered_flat_set<TextId> usual_;
};

}  // namespace longpole
