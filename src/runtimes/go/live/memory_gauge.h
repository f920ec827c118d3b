// What a Go service's pprof pages say of its memory as a whole. A page that is not served is done without.
#pragma once

#include "host/memory/memory_monitor.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

// Reads the runtime's totals and its goroutines.
MemoryGauge memory_gauge_at(const PprofEndpoint& endpoint, const std::optional<Process>& process);

// If goroutines have multiplied, traces the service for a second to learn who starts them.
void add_goroutine_creators(ProcessEvidence& evidence, const PprofEndpoint& endpoint, const StopFlag& stop);

// Asks the runtime which goroutines can never be woken. Where that is served, it forces a collection.
void add_leaked_goroutines(ProcessEvidence& evidence, const PprofEndpoint& endpoint, const StopFlag& stop);

}  // namespace longpole::go
