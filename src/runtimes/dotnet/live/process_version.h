#pragma once

#include <optional>
#include <string>

#include "host/process.h"

namespace longpole::dotnet {

// From its files, such as "8.0.15". Nothing if it is no .NET process, and empty if the version cannot be
// told.
std::optional<std::string> process_version(const Process& process);

}  // namespace longpole::dotnet
