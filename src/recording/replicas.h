// Tells which replica each of several recordings came from.
#pragma once

#include <span>
#include <string>

#include "model/replica.h"

namespace longpole {

// A replica is named by the host and target in a snapshot's summary; failing that by the file's folder, or
// else by the file's name.
Replicas find_replicas(std::span<const std::string> files);

// The recorder's name for a snapshot's target. Empty for any other file.
std::string recorded_target(const std::string& file);

}  // namespace longpole
