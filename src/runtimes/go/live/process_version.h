#pragma once

#include <optional>
#include <string>

#include "host/process.h"

namespace longpole::go {

// From its binary, such as "1.26.3". Nothing if it is no Go program, and empty if the version cannot be told.
std::optional<std::string> process_version(const Process& process);

}  // namespace longpole::go
