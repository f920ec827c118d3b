// What to turn on in a .NET process to time its requests, or to explain them.
#pragma once

#include <string>

#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"

namespace longpole::dotnet {

// Only counts requests: its events cannot pair a start with its stop.
SessionRequest request_counting_session(bool with_stacks);
// Once this has been on, requests have ids for good. Its provider makes every await allocate, so it need not
// stay on.
SessionRequest request_ids_session();
// Times requests and names their routes. Without stacks, it is cheap enough to name their queries and HTTP
// calls too. A process has only one set of such events, so no other session can add those later.
SessionRequest light_request_session(bool with_stacks);

struct FlowOptions {
  bool with_requests = false;  // If not, a light session must be on.
  bool with_stacks = false;
  bool with_names = true;  // Of async methods. With stacks, only --handler needs them.
};

// Follows requests across awaits, the thread pool and timers.
SessionRequest flows_session(FlowOptions options);
// Contended locks, and collections if they are wanted. They are rare, so they always have stacks.
SessionRequest pauses_session(bool with_collections);
// Gives a second copy, with a stack, of the flows' awaits and work items.
SessionRequest await_stacks_session();
// The runtime's sampler, which stops all threads a thousand times a second.
SessionRequest sampler_session();

// What the user can change so that a runtime of this version can leave stacks out.
std::string how_to_omit_stacks(int major_version);
// Much the same events, as a command for someone who has only dotnet-trace.
std::string dotnet_trace_command();

}  // namespace longpole::dotnet
