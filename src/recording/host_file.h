// Keeps the evidence of the host and of the process's memory, and the list of downstream recordings, beside a
// recording, which stays native: in FILE.host, or in a snapshot's summary.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/warnings.h"
#include "model/footprint/process_evidence.h"
#include "model/host_evidence.h"
#include "recording/saved_downstream.h"

namespace longpole {

inline constexpr std::string_view kHostExtension = ".host";
// The key under which FILE.host and a summary have it.
inline constexpr const char* kHostEvidenceKey = "host_evidence";

// One JSON object.
std::string host_evidence_json(HostEvidence evidence);
// Reads the whole text of either file. Nothing if it has no evidence, and throws Error if that is damaged.
std::optional<HostEvidence> parse_host_evidence(std::string_view text);

std::string host_path(const std::string& trace);
// Empty if there is none. Evidence that cannot be read gets a warning.
HostFeed host_evidence_beside(const std::string& trace, Warnings& warnings);
ProcessEvidence process_evidence_beside(const std::string& recording, Warnings& warnings);
// A damaged file gives none, and is warned of when it is read for its evidence.
std::vector<SavedDownstream> downstream_beside(const std::string& recording);
// With no evidence, it removes what an earlier recording of that name left. A failure gets a warning.
void save_evidence(const std::string& recording, const HostFeed& feed, const ProcessEvidence& process,
                   Warnings& warnings, const std::vector<SavedDownstream>& downstream = {});

}  // namespace longpole
