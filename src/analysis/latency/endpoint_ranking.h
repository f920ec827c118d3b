#pragma once

#include <optional>
#include <string>

#include "analysis/latency/latency_collector.h"
#include "analysis/latency/latency_report.h"
#include "model/tracing_report.h"

namespace longpole {

// Explains the listed endpoints, or only the one named, and orders them worst first.
LatencyReport rank_endpoints(const LatencyCollector& collector, const RequestCatalog& catalog,
                             const std::optional<std::string>& only, Warnings& warnings);

// Withdraws each verdict that rests on a wait which tracing itself may have caused.
void allow_for_tracing(const TracingCost& cost, LatencyReport& report, Warnings& warnings);

}  // namespace longpole
