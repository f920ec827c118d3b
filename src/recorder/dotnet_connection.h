#pragma once

#include <memory>

#include "recorder/connection.h"
#include "runtimes/dotnet/live/sessions/diagnostics_socket.h"

namespace longpole {

// Throws Error.
std::unique_ptr<Connection> connect_to_dotnet(DiagnosticsSocket socket, const ConnectionContext& context);

}  // namespace longpole
