// Answers from Go's heap profiles, which cost a service next to nothing. Both calls throw Error.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "capture/input.h"
#include "capture/memory_capture.h"
#include "model/heap_profile.h"

namespace longpole {

MemoryAnswer profile_go_heap(const GoEndpoint& endpoint, const std::string& save, MemoryQuery query,
                             StackTable& stacks, const CaptureContext& context);

// Takes a profile as soon as that has caught up. The function that it returns takes another, and gives the
// difference; before then, it throws Error.
std::function<HeapProfile(StackTable&)> follow_heap_growth(const GoEndpoint& endpoint, const StopFlag& stop);

// `first` is a pprof profile. With others of the same process, the answer is from the earliest to the latest.
MemoryAnswer read_heap_profiles(Input& first, std::span<const SourceOptions> others, MemoryQuery query,
                                StackTable& stacks, const CaptureContext& context);

}  // namespace longpole
