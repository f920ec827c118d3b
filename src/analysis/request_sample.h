// A bounded, seeded sample of an endpoint's requests from every part of their distribution.
//
// Durations are split into strata, four to an octave. Each keeps the requests that drew the lowest numbers,
// so rare slow ones are all kept, and most typical ones need not even be walked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/request_summary.h"

namespace longpole {

class RequestSample {
 public:
  static constexpr std::size_t kSlowest = 5;

  // Counts a request. If this returns true, keep() must be next.
  bool offer(Nanos duration);
  void keep(RequestSummary summary);
  // Halves the room in each stratum. False if it is at its least.
  bool shrink();

  // The weights add up to the number of requests offered.
  [[nodiscard]] std::vector<WeightedRequest> weighted() const;
  // Slowest first.
  [[nodiscard]] const std::vector<RequestSummary>& slowest() const { return slowest_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t kKeepAllUpTo = 4096;
  static constexpr std::size_t kUsualRoom = 128;

  struct Drawn {
    std::uint64_t draw = 0;
    RequestSummary summary;
  };
  struct Stratum {
    std::uint64_t offered = 0;
    std::vector<Drawn> kept;  // A heap, with the highest draw first.
  };

  Stratum& stratum_for(Nanos duration);
  [[nodiscard]] bool is_drawn(const Stratum& stratum) const;
  [[nodiscard]] bool is_among_slowest(Nanos duration) const;
  void set_room(std::size_t room);
  void trim(Stratum& stratum);

  std::vector<Stratum> strata_;
  std::vector<RequestSummary> slowest_;
  std::uint64_t offered_ = 0;
  std::size_t room_ = kKeepAllUpTo;
  std::size_t bytes_ = 0;
};

}  // namespace longpole
