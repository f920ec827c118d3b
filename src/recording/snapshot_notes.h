// Reads the summary that the recorder writes beside each snapshot.
#pragma once

#include <optional>
#include <string>

#include "model/snapshot_note.h"

namespace longpole {

// Where it would be.
std::string summary_path(const std::string& snapshot);

// Empty if the file has no summary, or one that cannot be read.
std::optional<SnapshotNote> note_beside(const std::string& snapshot);

// The snapshot that `source` is the summary of; or `source` itself if it is no summary.
std::string snapshot_for(const std::string& source);

}  // namespace longpole
