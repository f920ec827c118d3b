// What to turn on in a .NET process to time its requests, or to explain them.
#pragma once

#include <string>
#include <string_view>

#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"

namespace longpole::dotnet {

// Only counts requests: it cannot pair a start with its stop.
SessionRequest request_counting_session();
// Times requests and names their routes.
SessionRequest light_request_session();
// Explains them too.
SessionRequest full_request_session();

// Walking stacks is most of the cost, and few events need one. These two together do the full session's
// job for about a third of its cost.
bool can_split_request_session(std::string_view runtime_version);
SessionRequest stackless_request_session();
SessionRequest request_stacks_session();

// What, beside the light session and one for collections, makes up the full one.
SessionRequest request_extras_session(bool with_samples);
// As reset_session(), for the providers that those extras share with the light session.
SessionRequest request_reset_session();

// The full session, as a command for someone who has only dotnet-trace.
std::string dotnet_trace_command();

}  // namespace longpole::dotnet
