// Decides whether the first cause stands out from what any healthy service's slowest requests show.
#pragma once

#include "analysis/blame/suspects.h"
#include "analysis/latency/latency_report.h"

namespace longpole {

// The requests that the slow ones are compared with.
struct UsualTime {
  Nanos median = 0;
  Nanos spread = 0;  // From there to their upper quartile.
};

// `cause` is `suspect`, weighed.
bool stands_out(const Cause& cause, const Suspect& suspect, UsualTime usual);

}  // namespace longpole
