// Some events hold the traced process's command line, whose arguments are often secrets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

// Where the command line starts in the payload, if events of this type have one.
std::optional<std::size_t> command_line_offset(const EventType& type);

// The payload with only the program and its main assembly left of that command line.
std::vector<std::uint8_t> without_arguments(Bytes payload, std::size_t offset);

}  // namespace longpole::nettrace
