// Tells which replica each of several recordings came from.
#pragma once

#include <span>
#include <string>

#include "model/replica.h"

namespace longpole {

// By the host and target in a snapshot's summary; failing that by its folder, or else by its own name.
Replicas find_replicas(std::span<const std::string> files);

// The recorder's name for a snapshot's target. Empty for any other file.
std::string recorded_target(const std::string& file);

}  // namespace longpole
