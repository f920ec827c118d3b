// Whether, and why, one set of an endpoint's requests is slower than another.
#pragma once

#include <string>
#include <vector>

#include "analysis/blame/suspects.h"
#include "analysis/latency/tail.h"

namespace longpole {

struct MeasuredRequests {
  EndpointProfiles profiles;
  std::vector<double> durations;  // Of all requests or a random sample, in the order that they ended.
};

class Slowdown {
 public:
  Slowdown(const MeasuredRequests& from, const MeasuredRequests& to, const ChainTable& chains,
           const Blamer& blamer, const std::string& name)
      : from_(from), to_(to), chains_(chains), blamer_(blamer), name_(name) {}

  // Whether p99 (or p50, without `at_p99`) grew by more than the share `limit`, beyond noise.
  [[nodiscard]] bool passes(double limit, bool at_p99) const;
  // Whether p99 grew too much to dismiss as noise, even if the statistical evidence is weak.
  [[nodiscard]] bool is_striking() const;
  // Largest first.
  [[nodiscard]] std::vector<Suspect> suspects(bool at_p99) const;

 private:
  [[nodiscard]] bool is_new_code(bool at_p99) const;

  const MeasuredRequests& from_;
  const MeasuredRequests& to_;
  const ChainTable& chains_;
  const Blamer& blamer_;
  const std::string& name_;
};

}  // namespace longpole
