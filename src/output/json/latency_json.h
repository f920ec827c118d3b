#pragma once

#include <string>

#include "analysis/latency/latency_report.h"
#include "base/warnings.h"
#include "output/json/json.h"
#include "output/provenance.h"

namespace longpole {

std::string latency_json(const LatencyReport& report, const Provenance& source, const StackTable& stacks,
                         const Warnings& warnings);

// Writes the fields `path` and `annotations`.
void write_request_path(Json& json, const RequestDetail& detail, const StackTable& stacks,
                        const RuntimeTraits& runtime);

std::string request_json(const RequestDetail& detail, const StackTable& stacks, const RuntimeTraits& runtime,
                         const Warnings& warnings);

}  // namespace longpole
