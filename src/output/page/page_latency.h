#pragma once

#include "analysis/report/findings.h"
#include "output/json/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// Writes `latency`, which is what `latency --json` prints, and `endpoints`, which adds sentences and charts.
// Returns how many endpoints there was room to show in full.
std::size_t write_page_latency(Json& json, PageTables& tables, const Findings& findings,
                               const LatencyFindings& latency, const RuntimeTraits& runtime);

}  // namespace longpole
