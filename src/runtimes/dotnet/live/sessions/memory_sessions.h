// What each of our sessions turns on in a .NET process.
#pragma once

#include <string_view>

#include "model/memory_query.h"
#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"

namespace longpole::dotnet {

SessionRequest code_session();
// Includes the allocation samples if they are on all the time, since following objects needs samples and
// collections in one exact order.
SessionRequest collections_session(std::string_view runtime_version, MemoryQuery query);
SessionRequest samples_session(std::string_view runtime_version);
// When a session stops, the runtime goes on preparing its events, only to discard them, until another session
// of the same provider starts or stops. For samples that is a third of their cost. This session asks for
// nothing, and exists only to end that waste.
SessionRequest reset_session();
// Has the stack of each thread's start, and much of the thread pool's chatter.
SessionRequest thread_starts_session();
// Starting it makes the runtime collect, and walk its whole heap into a buffer, before it answers.
SessionRequest heap_graph_session(std::uint64_t buffer_bytes, Nanos longest_pause);
// The runtime names each type only once, until a session that asked for types stops. This is such a session.
SessionRequest forget_types_session();
// Lists all code when it is stopped, and does nothing else.
SessionRequest rundown_session();

}  // namespace longpole::dotnet
