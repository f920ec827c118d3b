// Watches a Go service's heap through the profile that its runtime keeps.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtimes/go/live/endpoint.h"
#include "runtimes/target.h"

namespace longpole::go {

// `save` may be empty.
std::unique_ptr<HeapProfiler> make_heap_profiler(PprofEndpoint endpoint, std::string save);

// Takes a profile as soon as that has caught up. The function that it returns takes another, and gives the
// difference; before then, it throws Error.
std::function<HeapProfile(StackTable&)> follow_heap_growth(const PprofEndpoint& endpoint,
                                                           const StopFlag& stop);

}  // namespace longpole::go
