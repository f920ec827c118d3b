#pragma once

#include <optional>
#include <string>

#include "host/process.h"

namespace longpole::go {

// The Go version, such as "1.26.3", read from the process's binary. Nothing if it is not a Go program, and an
// empty string if the version cannot be found.
std::optional<std::string> process_version(const Process& process);

}  // namespace longpole::go
