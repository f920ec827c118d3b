// Compares where slow and typical requests spend their time, and groups the difference by what is to blame.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/blame/call_tree.h"
#include "analysis/latency/latency_report.h"
#include "analysis/latency/request_summary.h"

namespace longpole {

// The mean time per request in each chain, in nanoseconds.
using TimeProfile = std::map<ChainId, double>;

// Each request longer than `ceiling` is scaled down to it, so that one outlier cannot dominate the mean.
TimeProfile mean_profile(std::span<const WeightedRequest> requests, Nanos ceiling = kForever);
double total_of(const TimeProfile& profile);

struct Suspect {
  Blame blame;
  std::vector<ChainId> chains;  // Sorted.
  double excess = 0;
  double typical = 0;
  double backlog = 0;  // The part of the excess spent in the queue that this cause leaves behind.

  void absorb(const Suspect& other);
  [[nodiscard]] Nanos time_in(const RequestSummary& request) const;
  // Whether this cause costs the request much more than it costs a typical request.
  [[nodiscard]] bool affects(const RequestSummary& request) const {
    return static_cast<double>(time_in(request)) - typical >= excess / 4;
  }
  // The most time that the request could save if this cause were removed.
  [[nodiscard]] Nanos gain_in(const RequestSummary& request) const;
};

class SuspectFinder {
 public:
  // `handler` is the endpoint's name. If it names a function, that function counts as usual.
  SuspectFinder(const ChainTable& chains, const FunctionSet& helpers, TimeProfile typical,
                std::string_view handler);

  // Returns the suspects that have any excess, largest first.
  [[nodiscard]] std::vector<Suspect> compare(const TimeProfile& slow) const;

  // Whether typical requests pass through this frame's function.
  [[nodiscard]] bool is_usual(StackId frame) const { return usual_.contains(stacks_.function(frame)); }
  [[nodiscard]] const TimeProfile& typical() const { return typical_; }
  [[nodiscard]] const StackTable& stacks() const { return stacks_; }

 private:
  struct Item {
    ChainId chain{};
    StackId site{};
    double excess = 0;
    double typical = 0;
  };
  using Items = std::vector<Item>;

  void add_by_function(const Items& items, std::vector<Suspect>& suspects) const;
  void add_by_subtree(const Items& items, std::vector<Suspect>& suspects) const;
  void add_starvation(const Items& items, std::vector<Suspect>& suspects) const;
  [[nodiscard]] Suspect suspect_from(const Items& items, std::size_t depth) const;

  const ChainTable& chains_;
  const StackTable& stacks_;
  const FunctionSet& helpers_;
  TimeProfile typical_;
  std::string_view handler_;
  FunctionSet usual_;
};

}  // namespace longpole
