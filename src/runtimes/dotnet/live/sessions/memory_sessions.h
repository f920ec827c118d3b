// What each of our sessions turns on in a .NET process.
#pragma once

#include <string_view>

#include "model/memory_query.h"
#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"

namespace longpole::dotnet {

SessionRequest code_session();
// With the samples too, if they are on all the time: following objects needs both in one exact order.
SessionRequest collections_session(std::string_view runtime_version, MemoryQuery query);
SessionRequest samples_session(std::string_view runtime_version);
// When a session stops, the runtime goes on preparing its events, only to discard them, until another
// session of the same provider starts or stops. For samples that is a third of their cost. This one asks
// for nothing, and is that other session.
SessionRequest reset_session();
// Lists all code when it is stopped, and does nothing else.
SessionRequest rundown_session();

}  // namespace longpole::dotnet
