// Gets every answer that some recordings give. A trace is read once for all of them.
#pragma once

#include <string>
#include <vector>

#include "analysis/downstream/service_graph.h"
#include "analysis/report/findings.h"
#include "queries/latency/latency_query.h"
#include "queries/sources/recordings.h"

namespace longpole {

struct FindingsQuery {
  LatencyQuery requests;
  std::vector<std::string> app_prefixes;
  ProcessEvidence process;                    // Of a service that was recorded just now.
  std::shared_ptr<const ServiceGraph> graph;  // Null unless calls are to be followed.
};

// `warnings` are those about the recording so far. Throws Error if there is no answer of any kind.
Findings gather_findings(const Recordings& recordings, const FindingsQuery& query, const Warnings& warnings);

// Nothing unless the sources are heap graphs. Throws Error.
std::optional<Findings> findings_of_heap_graphs(std::span<const SourceOptions> sources,
                                                const FindingsQuery& query);

// Runs `trace`, and reports what the heap gained meanwhile, for a target that has its own profiler. If the
// heap profile cannot be read, a warning says why; only `trace` throws.
std::optional<MemoryFindings> observe_heap_around(const std::function<void()>& trace, Target& target,
                                                  const FindingsQuery& query, const CaptureContext& context);

}  // namespace longpole
