#pragma once

#include "runtimes/dotnet/heap/heap_graph_pass.h"
#include "runtimes/dotnet/live/sessions/session_set.h"

namespace longpole::dotnet {

// States the price, and then has the runtime walk its heap for `pass`, which must get the sessions' events.
// All other sessions must have stopped. Throws Error if the price is too high or the runtime refuses.
void capture_heap_graph(SessionSet& sessions, const HeapGraphPass& pass, std::uint64_t live_bytes,
                        Nanos max_pause, const CaptureContext& context);

}  // namespace longpole::dotnet
