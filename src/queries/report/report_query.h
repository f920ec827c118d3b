// Gets every answer that some recordings give. A Go trace is read only once for all of them.
#pragma once

#include <string>
#include <vector>

#include "analysis/report/findings.h"
#include "queries/latency/latency_query.h"
#include "queries/sources/recordings.h"

namespace longpole {

struct FindingsQuery {
  LatencyQuery requests;
  std::vector<std::string> app_prefixes;
};

// `warnings` are those about the recording so far. Throws Error if there is no answer of any kind.
Findings gather_findings(const Recordings& recordings, const FindingsQuery& query, const Warnings& warnings);

}  // namespace longpole
