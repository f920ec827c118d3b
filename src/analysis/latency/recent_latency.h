// Ranks the requests of the last minute or two, from recordings that follow and overlap one another.
//
// A ranking cannot forget single requests. So two rankings run side by side, started a period apart, and the
// older one gives the answer.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"
#include "analysis/latency/request_pool.h"

namespace longpole {

class RecentLatency final : public RequestSink {
 public:
  static constexpr Nanos kPeriod = 60 * kSecond;

  explicit RecentLatency(const StackTable& stacks) : stacks_(stacks) {}

  // `now` is on any steady clock. If the recording `overlaps` the last, only requests that end later count.
  void begin_recording(Nanos now, bool overlaps);
  void end_recording(const RequestCatalog& catalog);
  // For a caller that can tell repeated requests apart more reliably than their times can.
  void set_counting(bool is_counting) { is_counting_ = is_counting; }
  // Worst first.
  [[nodiscard]] std::vector<EndpointLatency> rank();

  void set_origin(Nanos origin) override;
  void name_endpoint(EndpointId endpoint, std::string_view name) override;
  bool offer(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;

 private:
  static constexpr std::size_t kSampleBytes = std::size_t{2} << 20;

  struct Period {
    Period(Nanos start, const StackTable& stacks)
        : began(start), collector(stacks, unheeded, kSampleBytes), pool(collector, unheeded, 0) {}

    Nanos began;
    Warnings unheeded;
    LatencyCollector collector;
    RequestPool pool;
    bool wants_path = false;
  };

  const StackTable& stacks_;
  std::deque<Period> periods_;  // Oldest first.
  bool is_counting_ = true;

  // These three are on the traced machine's clock.
  Nanos origin_ = 0;
  Nanos counted_until_ = 0;
  Nanos latest_end_ = 0;
};

}  // namespace longpole
