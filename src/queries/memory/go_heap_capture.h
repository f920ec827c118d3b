// Answers from Go's heap profiles, which cost a service next to nothing. The calls throw Error.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/report/findings.h"
#include "model/heap_profile.h"
#include "queries/memory/explain_memory.h"
#include "queries/sources/input.h"

namespace longpole {

MemoryAnswer profile_go_heap(const GoEndpoint& endpoint, const std::string& save, MemoryQuery query,
                             StackTable& stacks, const CaptureContext& context);

// Runs `trace`, and says what the heap gained meanwhile. Asking for a profile makes the service allocate, so
// none is asked for during the trace. If none can be had, a warning says why; only `trace` throws.
std::optional<MemoryFindings> profile_go_heap_around(const std::function<void()>& trace,
                                                     const GoEndpoint& endpoint,
                                                     const std::vector<std::string>& app_prefixes,
                                                     const CaptureContext& context);

// Takes a profile as soon as that has caught up. The function that it returns takes another, and gives the
// difference; before then, it throws Error.
std::function<HeapProfile(StackTable&)> follow_heap_growth(const GoEndpoint& endpoint, const StopFlag& stop);

// `first` is a pprof profile. With others of the same process, the answer is from the earliest to the latest.
MemoryAnswer read_heap_profiles(Input& first, std::span<const SourceOptions> others, MemoryQuery query,
                                StackTable& stacks, const CaptureContext& context);

}  // namespace longpole
