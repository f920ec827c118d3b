// A bounded, seeded sample of an endpoint's requests from every part of their distribution.
//
// Durations are split into strata, four per doubling. Each request draws a random number, and each stratum
// keeps the lowest draws. So rare slow requests are all kept, and most others never need their path walked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "analysis/latency/request_summary.h"

namespace longpole {

class RequestSample {
 public:
  static constexpr std::size_t kSlowest = 5;

  static std::size_t stratum_of(Nanos duration);

  // Counts a request. If this returns true, call keep() next.
  bool offer(Nanos duration);
  void keep(RequestSummary summary, std::size_t path_length);
  // Halves the sample. Returns false if it cannot shrink any further.
  bool shrink();

  // The weights add up to the number of requests offered.
  [[nodiscard]] std::vector<WeightedRequest> weighted() const;
  // Slowest first.
  [[nodiscard]] const std::vector<RequestSummary>& slowest() const { return slowest_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Drawn {
    std::uint64_t draw = 0;
    RequestSummary summary;
  };
  struct Stratum {
    std::uint64_t offered = 0;
    std::size_t room = std::numeric_limits<std::size_t>::max();
    // Every request with a lower draw is kept. The bar never rises, so a stratum that regains room
    // still has a fair sample.
    std::uint64_t bar = std::numeric_limits<std::uint64_t>::max();
    std::vector<Drawn> kept;  // A heap, with the highest draw first.
  };

  Stratum& stratum_for(Nanos duration);
  [[nodiscard]] bool is_among_slowest(Nanos duration) const;
  void share_out_room();
  void trim(Stratum& stratum);

  std::vector<Stratum> strata_;
  std::vector<RequestSummary> slowest_;
  std::uint64_t offered_ = 0;
  std::uint64_t segments_walked_ = 0;
  std::uint64_t huge_segments_ = 0;
  int halvings_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace longpole
