// What to turn on in a .NET process to time its requests, or to explain them.
#pragma once

#include <string>
#include <string_view>

#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"

namespace longpole::dotnet {

// Only counts requests: its events cannot pair a start with its stop.
SessionRequest request_counting_session();
// Times requests and names their routes.
SessionRequest light_request_session();
// Times requests and explains them.
SessionRequest full_request_session();

// Walking stacks is most of the cost, and few events need one. These two together do the full session's
// job for about a third of its cost.
bool can_split_request_session(std::string_view runtime_version);
SessionRequest stackless_request_session();
SessionRequest request_stacks_session();

// What the full session has beyond the light session and the collections session.
SessionRequest request_extras_session(bool with_samples);
// Like reset_session(), for the providers that the extras share with the sessions that stay on.
SessionRequest request_reset_session();

// The full session, as a command for someone who has only dotnet-trace.
std::string dotnet_trace_command();

}  // namespace longpole::dotnet
