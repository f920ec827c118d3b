// Says when a .NET service's requests may be traced, so that it keeps most of its throughput.
//
// A service with CPU to spare loses none, and is traced throughout. A busy one loses about the share of
// its CPU time that goes into events, so it gets a few windows, as long as the budget allows: a request
// longer than a window is never seen whole.
#pragma once

#include <cstdint>
#include <optional>

#include "model/tracing_report.h"

namespace longpole::dotnet {

class TracingBudget {
 public:
  static constexpr int kMaxWindows = 100;
  // The first window is this long even if that is over the budget; the cost is then reported as it is.
  static constexpr Nanos kShortestWindow = 100 * kMillisecond;

  struct Terms {
    double max_overhead = 0;
    Nanos duration = 0;
    double cores = 1;
    bool can_split = false;
  };
  // What the service did in some stretch of time.
  struct Usage {
    Nanos elapsed = 0;
    Nanos cpu = 0;
    std::uint64_t events_with_stacks = 0;
    std::uint64_t events_without_stacks = 0;
    Nanos paused = 0;   // Time with all threads stopped for stack samples.
    Nanos stalled = 0;  // The part of that in long pauses.
    std::uint64_t requests = 0;
    std::uint64_t frames = 0;  // In the events' stacks.
  };
  struct Window {
    Nanos start = 0;
    Nanos length = 0;
    bool is_split = false;
  };

  // `probe` is from a time when only requests were counted.
  TracingBudget(Terms terms, Usage probe);

  // Times count from the end of the probe. Empty once the budget is spent.
  std::optional<Window> plan(Nanos now);
  void on_traced(Usage usage);
  [[nodiscard]] bool must_stop(Nanos now) const;

  [[nodiscard]] TracingCost cost(Nanos elapsed) const;

 private:
  // The service's load while tracing is on.
  struct Load {
    double cores_used = 0;
    double event_cores = 0;
    double paused_share = 0;
    double stalled_share = 0;
    double request_rate = 0;
  };

  [[nodiscard]] double loss_under(Load load) const;
  [[nodiscard]] double slowdown_under(Load load) const;
  [[nodiscard]] double left() const;

  Terms terms_;
  Load untraced_;
  Load load_;  // The latest known.
  bool is_split_ = false;
  bool was_ever_busy_ = false;
  int windows_ = 0;
  bool runs_to_end_ = false;
  double allowed_ = 0;  // The limit on `lost_` at the end of this window.
  // Totals in nanoseconds: throughput lost (as time at a standstill), CPU used, and time paused.
  double lost_ = 0;
  double cpu_ = 0;
  double paused_ = 0;
};

}  // namespace longpole::dotnet
