// How a .NET process's requests were traced: when, in what detail, and at what cost to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace longpole {

struct TracedWindow {
  Nanos start = 0;
  Nanos end = 0;
  WallTime wall_start{};
};

// All averaged over the capture.
struct TracingCost {
  Nanos duration = 0;
  double throughput_lost = 0;
  double cores = 0;
  double paused_share = 0;  // The share of the time that stack sampling paused the process.
  bool is_split = false;    // Awaits were recorded without stacks.
  bool is_unbroken = false;
};

struct TracingReport {
  // Only recordings that longpole made have these.
  std::vector<TracedWindow> windows;
  std::optional<TracingCost> cost;
  // False if the trace lacks some events, so that requests can be timed but any cause might be wrong.
  bool can_explain = true;
};

}  // namespace longpole
