// Chooses what an answer about a whole service opens on.
#pragma once

#include "analysis/latency/latency_report.h"

namespace longpole {

// The report must have an endpoint.
LatencyFinding finding_of(const LatencyReport& report);

// Whether one fault holds up both sets of unfinished requests.
bool is_same_standstill(const Blame& one, const Blame& other);

// Whether the first cause of `one` needs no telling once that of `told` has been told.
bool has_same_cause(const EndpointLatency& one, const EndpointLatency& told);

// The largest part of a typical request, unless one nearly as large is of a sort that could be avoided. Null
// if there is none.
const SlowRequest::Part* leading_part(const EndpointLatency& endpoint);

// The leading part, if it is most of a typical request and the service's own doing, as CPU work or a retry is
// and a wait for one answer is not. Otherwise null.
const SlowRequest::Part* costly_part(const EndpointLatency& endpoint);

// The time that the finding is about: the first cause of a backlog or a tail, what sets a slower speed apart,
// or the leading part of a typical request. Null if the recording explains none.
const Blame* blame_of(const LatencyFinding& finding, const LatencyReport& report);

}  // namespace longpole
