// What one unbroken stretch of a trace shows of the requests in flight: how their number moved, and which
// were still open at its end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/latency/request_summary.h"

namespace longpole {

class StretchRecord {
 public:
  struct Bin {
    std::uint32_t arrivals = 0;
    std::uint32_t ends = 0;
    double time_taken = 0;  // By those that ended.
  };
  // The unfinished requests of one endpoint that stand at one place.
  struct Waiters {
    std::vector<Nanos> ages;
    std::uint64_t began_earlier = 0;
    Nanos oldest = 0;
    bool may_await_event = false;
    std::vector<RequestSummary> sample;
  };
  struct Flow {
    std::vector<Bin> bins;        // They end with the last one in use.
    std::uint64_t late_ends = 0;  // Those that began earlier, and ended in the stretch.
    Nanos longest_late_end = 0;
    std::vector<RequestSummary> late_sample;
    std::map<std::pair<StackId, bool>, Waiters> waiters;
  };

  void count(const Request& finished);
  // For a request that the stretch holds only part of. If this returns true, call keep() next.
  bool count_partial(const Request& request);
  void keep(const Request& request, RequestSummary summary);
  void end(Nanos from, Nanos until);

  [[nodiscard]] Nanos length() const { return until_ - from_; }
  [[nodiscard]] Nanos bin_width() const { return Nanos{1} << bin_shift_; }
  [[nodiscard]] std::size_t first_bin() const { return bin_at(from_); }
  [[nodiscard]] std::size_t last_bin() const { return std::min(bin_at(until_), kMaxBins - 1); }
  [[nodiscard]] Nanos since_last_end() const { return until_ - std::max(from_, last_end_); }
  // kUnknownEndpoint has a flow too.
  [[nodiscard]] const Flow& flow_of(EndpointId endpoint) const;
  // Of a process's stretches, the one that ranks highest has most to tell.
  [[nodiscard]] std::pair<std::uint64_t, Nanos> rank() const { return {old_waiters_, length()}; }

 private:
  static constexpr std::size_t kMaxBins = 256;

  static std::size_t place_of(EndpointId endpoint) {
    return endpoint == kUnknownEndpoint ? 0 : index_of(endpoint) + 1;
  }
  [[nodiscard]] std::size_t bin_at(Nanos time) const {
    return static_cast<std::size_t>(std::max<Nanos>(time, 0) >> bin_shift_);
  }
  Flow& add_to_flow(const Request& request);
  Waiters& waiters_with(const Request& request);
  void widen_bins();

  std::vector<Flow> flows_;
  int bin_shift_ = 25;
  Nanos from_ = kForever;
  Nanos until_ = 0;
  Nanos last_end_ = 0;
  std::uint64_t old_waiters_ = 0;
  std::size_t places_ = 0;
};

}  // namespace longpole
