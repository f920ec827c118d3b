#pragma once

#include <limits>
#include <string>

#include "analysis/latency/latency_report.h"
#include "base/warnings.h"
#include "output/json/json.h"
#include "output/provenance.h"
#include "output/words/finding_words.h"

namespace longpole {

// How many of the first endpoints get each amount of detail. The finding is always of all.
struct EndpointLimits {
  std::size_t listed = std::numeric_limits<std::size_t>::max();
  std::size_t in_full = listed;
  std::size_t with_chains = in_full;
};

std::string latency_json(const LatencyReport& report, const Provenance& source, const StackTable& stacks,
                         const Warnings& warnings, const EndpointLimits& limits = {});

// Each writes fields into the object that is open.
void write_blame(Json& json, const Blame& blame, const StackTable& stacks);
void write_unfinished(Json& json, const Unfinished& unfinished, const StackTable& stacks);
void write_finding(Json& json, const WordedFinding& worded, const LatencyReport& report);

// Writes the fields `path` and `annotations`.
void write_request_path(Json& json, const RequestDetail& detail, const StackTable& stacks,
                        const RuntimeTraits& runtime);

std::string request_json(const RequestDetail& detail, const StackTable& stacks, const RuntimeTraits& runtime,
                         const Warnings& warnings);

}  // namespace longpole
