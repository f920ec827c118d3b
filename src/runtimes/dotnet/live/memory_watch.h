// Watches the memory of a running .NET process. A provider has one level in a session, so it takes several:
//
//   code         method loads and unloads, which need the verbose level
//   collections  with their trigger stacks; verbose here would turn sampling on for good
//   samples      in bursts, as the budget allows, each followed by a reset
//   heap graph   at the end, if it is asked for
//   rundown      at the start, then only when a stack has a gap
#pragma once

#include <sys/types.h>

#include "model/memory_query.h"
#include "recording/capture_context.h"
#include "runtimes/dotnet/live/sessions/transport.h"

namespace longpole::dotnet {

// Runs for `duration`, or until stopped or the process ends. Every exit path stops our sessions. Throws
// Error if it cannot attach.
MemoryOrigin watch_process_memory(Transport& transport, Nanos duration, const std::string& save,
                                  MemoryQuery query, StackTable& stacks, MemorySinks sinks,
                                  const std::optional<Process>& process, const CaptureContext& context);

}  // namespace longpole::dotnet
