// Watches a Go service's heap through the profile that its runtime keeps.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtimes/go/live/endpoint.h"
#include "runtimes/target.h"

namespace longpole::go {

// `save` may be empty.
std::unique_ptr<HeapProfiler> make_heap_profiler(PprofEndpoint endpoint, std::optional<Process> process,
                                                 std::string save);

// Takes a baseline as soon as the service's profile has caught up. The returned function takes another
// profile and gives the difference; it throws Error if there is no baseline yet.
std::function<HeapProfile(StackTable&)> follow_heap_growth(const PprofEndpoint& endpoint,
                                                           const StopFlag& stop);

}  // namespace longpole::go
