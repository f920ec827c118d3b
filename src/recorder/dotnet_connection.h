#pragma once

#include <sys/types.h>

#include <memory>

#include "recorder/connection.h"

namespace longpole {

// Throws Error.
std::unique_ptr<Connection> connect_to_dotnet(pid_t pid, const ConnectionContext& context);

}  // namespace longpole
