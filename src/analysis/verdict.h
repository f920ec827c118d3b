// Decides whether the first cause stands out from what any healthy service's slowest requests show.
#pragma once

#include "analysis/latency_report.h"
#include "analysis/suspects.h"

namespace longpole {

// The requests that the slow ones are compared with.
struct UsualTime {
  Nanos median = 0;
  Nanos spread = 0;  // From there to their upper quartile.
};

// `cause` is `suspect`, weighed.
bool stands_out(const Cause& cause, const Suspect& suspect, UsualTime usual);

}  // namespace longpole
