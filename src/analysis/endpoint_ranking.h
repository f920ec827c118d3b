#pragma once

#include <optional>
#include <string>

#include "analysis/latency_collector.h"
#include "analysis/latency_report.h"

namespace longpole {

// Explains the listed endpoints, or only the one named, and orders them worst first.
LatencyReport rank_endpoints(const LatencyCollector& collector, const RequestCatalog& catalog,
                             const std::optional<std::string>& only, Warnings& warnings);

}  // namespace longpole
