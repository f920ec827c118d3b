#pragma once

#include <memory>

#include "runtimes/connection.h"
#include "runtimes/dotnet/live/sessions/transport.h"

namespace longpole::dotnet {

// Throws Error.
std::unique_ptr<Connection> connect_recorder(std::unique_ptr<Transport> transport,
                                             const ConnectionContext& context);

}  // namespace longpole::dotnet
