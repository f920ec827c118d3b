// Decides whether the first cause stands out from what any healthy service's slowest requests show.
#pragma once

#include "analysis/blame/suspects.h"
#include "analysis/latency/latency_report.h"

namespace longpole {

// The requests that the slow ones are compared with.
struct UsualTime {
  Nanos median = 0;
  Nanos spread = 0;  // From their median to their p75.
};

// `cause` is the Cause that was computed from `suspect`.
bool stands_out(const Cause& cause, const Suspect& suspect, UsualTime usual);

}  // namespace longpole
