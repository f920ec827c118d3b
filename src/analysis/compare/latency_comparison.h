// Takes the requests of two runs, and says which endpoints changed and why.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/changes.h"
#include "analysis/compare/slowdown.h"
#include "analysis/latency/latency_collector.h"
#include "model/forwarding_sink.h"

namespace longpole {

// Passes a run's requests on, and keeps their durations in the order that they ended, for the test of noise.
class RunTimings final : public ForwardingSink {
 public:
  // Each time a run exceeds this, a random half of its requests are dropped. Percentiles still cover all.
  static constexpr std::size_t kMaxTimings = 2'000'000;

  using ForwardingSink::ForwardingSink;

  bool offer(const Request& request) override;
  [[nodiscard]] std::vector<double> durations_of(std::span<const EndpointId> endpoints) const;

 private:
  struct Timing {
    std::uint32_t place = 0;  // Among all of the run's.
    float duration = 0;
  };

  std::vector<std::vector<Timing>> by_endpoint_;
  std::size_t kept_ = 0;
  std::uint32_t next_place_ = 0;
  std::uint64_t offered_ = 0;
  std::uint64_t thinning_ = 1;
};

class LatencyComparison {
 public:
  struct Run {
    const RequestCatalog& catalog;
    const LatencyReport& report;
    const LatencyCollector& collector;
    const RunTimings& timings;

    [[nodiscard]] const EndpointLatency* find(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> fallbacks_of(const std::string& name) const;
    [[nodiscard]] double share_of(std::span<const std::string> names) const;
    [[nodiscard]] MeasuredRequests measure(std::span<const std::string> names) const;
  };

  // The runs' collectors must share their chains.
  LatencyComparison(const Run& before, const Run& after, Warnings& warnings)
      : runs_{before, after}, warnings_(warnings) {}

  // `limit` is the share by which a p99 may grow.
  [[nodiscard]] LatencyChanges compare(std::optional<double> limit, bool with_causes) const;

 private:
  [[nodiscard]] std::vector<std::string> names_to_pool(const std::string& name) const;

  std::array<Run, 2> runs_;
  Warnings& warnings_;
};

}  // namespace longpole
