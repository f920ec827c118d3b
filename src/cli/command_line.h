#pragma once

#include <span>

#include "cli/command.h"

namespace longpole {

// Sets the options of the command that the arguments name, and returns it. Null if they asked only for help
// or the version, which is then printed. Throws UsageError.
const Command* parse_command_line(std::span<const char* const> arguments, std::span<const Command> commands);

}  // namespace longpole
