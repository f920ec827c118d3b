// Ranks across calls into other services. The caller is ranked first, as if no call had been followed. Then a
// suspect that is a wait for a call is replaced by what the callee's requests do, unless the fault is the
// caller's: it makes too many calls, or makes them while it holds what others need.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "analysis/blame/suspect.h"

namespace longpole {

// Whether any of the profile's chains goes on after a call.
bool leaves_service(const TimeProfile& profile, const ChainTable& chains);

// The profile as the caller sees it, with every chain ending at its call.
TimeProfile as_caller_sees(const TimeProfile& profile, const ChainTable& chains);

// The times of some requests, with each chain swapped for another, or left out.
class RequestView {
 public:
  RequestView(std::span<const WeightedRequest> requests,
              const std::function<std::optional<ChainId>(ChainId)>& swap);
  RequestView(const RequestView&) = delete;
  RequestView& operator=(const RequestView&) = delete;

  [[nodiscard]] std::span<const WeightedRequest> requests() const { return weighted_; }

 private:
  std::vector<RequestSummary> summaries_;
  std::vector<WeightedRequest> weighted_;
};

// `suspect` was found in these profiles as the caller sees them. The results have whole chains.
std::vector<Suspect> follow_calls(const Suspect& suspect, const TimeProfile& slow, const TimeProfile& typical,
                                  std::span<const WeightedRequest> slow_requests, const ChainTable& chains,
                                  const Blamer& blamer);

}  // namespace longpole
