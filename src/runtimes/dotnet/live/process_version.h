#pragma once

#include <optional>
#include <string>

#include "host/process.h"

namespace longpole::dotnet {

// The runtime's version, such as "8.0.15", read from the process's files. Nothing if it is not a .NET
// process, and an empty string if the version cannot be found.
std::optional<std::string> process_version(const Process& process);

// Whether it was compiled ahead of time, with a runtime of its own that has no JIT compiler.
bool is_native_aot(const Process& process);

}  // namespace longpole::dotnet
