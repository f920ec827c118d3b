// Says when a .NET service's requests may be traced. Over the whole capture, tracing may add a given share of
// the service's CPU time, or of one core if it uses less. That is also the most throughput that a busy
// service loses.
//
// A service for which that is enough is traced throughout. Any other gets a few windows, as long as the
// budget allows: a request longer than a window is never seen whole.
#pragma once

#include <optional>

#include "model/tracing_report.h"
#include "runtimes/dotnet/live/sessions/cost_meter.h"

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
    bool with_stacks = false;
  };

  // What the service did in some stretch of time.
  struct Usage {
    Nanos elapsed = 0;
    Nanos cpu = 0;
    TracingUsage tracing;
  };

  struct Window {
    Nanos start = 0;
    Nanos length = 0;
  };

  // `probe` is from a time when only requests were counted.
  TracingBudget(Terms terms, Usage probe);

  // Times count from the end of the probe. Empty once the budget is spent.
  std::optional<Window> plan(Nanos now);
  void on_traced(Usage usage);
  [[nodiscard]] bool must_stop(Nanos now) const;
  [[nodiscard]] bool affords_bursts() const;
  [[nodiscard]] bool is_busy() const { return !has_room(load_); }
  [[nodiscard]] double requests_per_second() const { return load_.request_rate * kSecond; }

  // `rundown` is the time that the process took to list its methods.
  [[nodiscard]] TracingCost cost(Nanos elapsed, Nanos rundown) const;

 private:
  // The service's load while tracing is on, without the bursts.
  struct Load {
    double cores_used = 0;
    double event_cores = 0;
    double request_rate = 0;
  };

  [[nodiscard]] double cores_to_share(Load load) const;
  [[nodiscard]] double overhead_under(Load load) const;
  [[nodiscard]] double slowdown_under(Load load) const;
  [[nodiscard]] bool has_room(Load load) const;
  [[nodiscard]] double whole() const { return terms_.max_overhead * static_cast<double>(terms_.duration); }
  [[nodiscard]] double left() const;

  Terms terms_;
  Load untraced_;
  Load load_;  // The latest known.
  bool is_measured_ = false;
  int windows_ = 0;
  bool runs_to_end_ = false;
  double allowed_ = 0;  // The limit on `spent_` at the end of this window.

  // Totals in nanoseconds. The first three are times multiplied by the overhead during them.
  double spent_ = 0;
  double spent_on_bursts_ = 0;
  double throughput_lost_ = 0;
  double cpu_ = 0;
  double paused_ = 0;
};

}  // namespace longpole::dotnet
