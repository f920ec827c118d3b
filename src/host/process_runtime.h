// Tells which runtime a process uses from its files, without talking to it.
#pragma once

#include <optional>
#include <string>

#include "host/process.h"

namespace longpole {

// Each gives nothing for a process of another kind, and an empty version if it cannot be told.
std::optional<std::string> dotnet_version(const Process& process);  // "8.0.15"
std::optional<std::string> go_version(const Process& process);      // "1.26.3"

}  // namespace longpole
