// How long requests spend under each function, by the path of calls that led to it. That shows whether a
// function is slow for all of its callers, or for only one.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/blame/blame.h"
#include "analysis/blame/call_path.h"
#include "analysis/latency/request_summary.h"

namespace longpole {

class CallContexts {
 public:
  // Another way of reaching the last function of a path.
  struct OtherCaller {
    std::size_t joins_at = 0;  // The index of the frame that it calls in place of the path's own caller.
    bool is_slow_too = false;
    bool is_not_slow = false;  // It has enough requests to tell.
    bool is_alike = false;     // It takes as long, but too little time to count as slow.
  };

  explicit CallContexts(const StackTable& stacks) : stacks_(stacks) {}

  // Time behind a holder, a pause or a busy CPU is left out, since it says nothing of the caller.
  void add(std::span<const WeightedRequest> requests, const ChainTable& chains);
  // Call it after the last add().
  void finish();

  // `time` is what a slow request spends under the last of `frames`.
  [[nodiscard]] std::vector<OtherCaller> other_callers(std::span<const StackId> frames, double time) const;
  // The median time under the last of `frames`, in the requests that reach it that way, if any do.
  [[nodiscard]] std::optional<double> usual_time(std::span<const StackId> frames) const;
  // Whether some request's own path passes through the frame's function.
  [[nodiscard]] bool serves_requests(StackId frame) const {
    return served_.contains(stacks_.function(frame));
  }

 private:
  using ContextId = std::uint32_t;
  static constexpr ContextId kRoot = 0;

  struct Visit {
    float time = 0;
    float weight = 0;  // After finish(), that of this visit and all longer ones.
  };
  struct Context {
    ContextId caller = kRoot;
    TextId function{};
    ContextId within = kRoot;   // An outer call of the same function, whose time leaves this one's out.
    std::vector<Visit> visits;  // After finish(), longest first.

    [[nodiscard]] double requests() const { return visits.empty() ? 0 : visits.back().weight; }
    [[nodiscard]] double requests_over(double time) const;
    [[nodiscard]] double median() const;
  };

  ContextId intern(Chain chain);
  [[nodiscard]] const Context* find(std::span<const StackId> frames) const;

  const StackTable& stacks_;
  std::vector<Context> contexts_{1};
  boost::unordered_flat_map<std::uint64_t, ContextId> ids_;
  boost::unordered_flat_map<ChainId, ContextId> by_chain_;
  boost::unordered_flat_map<TextId, std::vector<ContextId>> by_function_;  // After finish(), busiest first.
  FunctionSet served_;
};

}  // namespace longpole
