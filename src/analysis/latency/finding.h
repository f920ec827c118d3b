// Chooses what an answer about a whole service opens on.
#pragma once

#include "analysis/latency/latency_report.h"

namespace longpole {

// The report must have an endpoint.
LatencyFinding finding_of(const LatencyReport& report);

// The time that the finding is about: the first cause, what sets a slower speed apart, or the largest part of
// a typical request. Null if the recording explains none.
const Blame* blame_of(const LatencyFinding& finding, const LatencyReport& report);

}  // namespace longpole
