// Reads the summary that the recorder writes beside each snapshot.
#pragma once

#include <optional>
#include <string>

#include "model/snapshot_note.h"

namespace longpole {

// The path that a snapshot's summary has, if it exists.
std::string summary_path(const std::string& snapshot);

// Empty if the file has no summary, or one that cannot be read.
std::optional<SnapshotNote> note_beside(const std::string& snapshot);

// If `source` is a summary, the snapshot that it describes; otherwise `source` itself.
std::string snapshot_for(const std::string& source);

}  // namespace longpole
