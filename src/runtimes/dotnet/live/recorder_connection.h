#pragma once

#include <memory>

#include "runtimes/connection.h"
#include "runtimes/dotnet/live/sessions/diagnostics_socket.h"

namespace longpole::dotnet {

// Throws Error.
std::unique_ptr<Connection> connect_recorder(DiagnosticsSocket socket, const ConnectionContext& context);

}  // namespace longpole::dotnet
