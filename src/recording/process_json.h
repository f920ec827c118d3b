// The evidence of a process's memory, as it is stored beside a recording, in a summary and in a watch log.
#pragma once

#include <string>

#include "model/footprint/process_evidence.h"

namespace longpole {

class JsonFields;

// The key under which those files have it.
inline constexpr const char* kProcessEvidenceKey = "process_evidence";

// One JSON object.
std::string process_evidence_json(const ProcessEvidence& evidence);
// Throws Error if it is damaged, or in a newer format.
ProcessEvidence parse_process_evidence(const JsonFields& fields);

}  // namespace longpole
