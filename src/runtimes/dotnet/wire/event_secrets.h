// Some events hold the traced process's command line, a statement of SQL or an exception's message. Their
// arguments, literals and words are often secrets.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtimes/dotnet/wire/event.h"

namespace longpole::nettrace {

bool may_hold_secrets(const EventType& type);

// The payload without them, which is never longer. Nothing if it is safe as it is.
std::optional<std::vector<std::uint8_t>> payload_without_secrets(const EventType& type, Bytes payload);

}  // namespace longpole::nettrace
