// Some chains that one function is to blame for, and what they cost slow requests.
#pragma once

#include <span>
#include <vector>

#include "analysis/blame/blamer.h"
#include "analysis/blame/time_profile.h"
#include "analysis/latency/latency_report.h"

namespace longpole {

// A chain's use in slow and in typical requests.
struct ChainExcess {
  ChainId chain{};
  ChainUse slow;
  ChainUse typical;

  [[nodiscard]] double excess() const { return slow.time - typical.time; }
};

struct Suspect {
  Blame blame;
  std::vector<ChainId> chains;     // Sorted.
  std::vector<ChainId> described;  // Those of them that the blame describes.
  std::vector<ChainId> counted;    // Those of these whose calls it counts, which leaves out a callee's.
  double excess = 0;
  double typical = 0;
  double backlog = 0;    // The part of the excess spent in the queue that this cause leaves behind.
  double stretched = 0;  // The part in which the host kept this computation from running.
  double estimated = 0;  // The part in calls that could not be followed, but are taken to be like the rest.

  void absorb(const Suspect& other);
  [[nodiscard]] Nanos time_in(const RequestSummary& request) const;
  // The part of that which the blame describes, without a queue that the cause left behind.
  [[nodiscard]] ChainUse described_in(const RequestSummary& request) const;
  // Whether this cause costs the request much more than it costs a typical request.
  [[nodiscard]] bool affects(const RequestSummary& request) const {
    return static_cast<double>(time_in(request)) - typical >= excess / 4;
  }
  // The most time that the request could save if this cause were removed.
  [[nodiscard]] Nanos gain_in(const RequestSummary& request) const;
};

// Sums the chains, and describes them by the sort of time that has most of their excess. `function` is the
// enclosing name of the one to blame, which is on each chain's call path, or none if no function is.
Suspect make_suspect(std::span<const ChainExcess> members, TextId function, const ChainTable& chains,
                     const Blamer& blamer);

}  // namespace longpole
