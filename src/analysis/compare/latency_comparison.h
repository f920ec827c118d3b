// Takes the requests of two runs, one after the other, and says which endpoints changed and why.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/compare/changes.h"
#include "analysis/compare/slowdown.h"
#include "analysis/latency/latency_collector.h"

namespace longpole {

class LatencyComparison final : public RequestSink {
 public:
  // Each time a run exceeds this, the noise test drops a random half of its requests. Percentiles
  // still cover all requests.
  static constexpr std::size_t kMaxTimings = 2'000'000;

  LatencyComparison(const StackTable& stacks, Warnings& warnings)
      : collector_(stacks, warnings), warnings_(warnings) {}

  // Call before each of the two runs' requests, with what an earlier pass over that run found.
  void begin_run(const RequestCatalog& catalog, const LatencyReport& report);
  bool offer(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

  // `limit` is the share by which a p99 may grow.
  [[nodiscard]] LatencyChanges compare(std::optional<double> limit, bool with_causes) const;

 private:
  struct Timing {
    EndpointId endpoint{};
    float duration = 0;
  };
  struct Run {
    RequestCatalog catalog;
    LatencyReport report;
    std::size_t first_id = 0;  // Its endpoints' ids in the collector start here.
    std::vector<Timing> timings;
    std::uint64_t offered = 0;
    std::uint64_t thinning = 1;

    [[nodiscard]] const EndpointLatency* find(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> fallbacks_of(const std::string& name) const;
    [[nodiscard]] double share_of(std::span<const std::string> names) const;
  };

  [[nodiscard]] Request in_collector(Request request) const;
  [[nodiscard]] std::vector<std::string> names_to_pool(const std::string& name) const;
  [[nodiscard]] MeasuredRequests measure(const Run& run, std::span<const std::string> names) const;

  LatencyCollector collector_;
  Warnings& warnings_;
  std::vector<Run> runs_;
};

}  // namespace longpole
