#pragma once

#include "analysis/report/findings.h"
#include "queries/report/report_query.h"

namespace longpole {

// Adds the latency, the memory and the CPU profile of some traces to `found`, from one reading of each.
// Throws Error if none can be read.
void add_trace_findings(const Recordings& traces, const FindingsQuery& query, Findings& found);

}  // namespace longpole
