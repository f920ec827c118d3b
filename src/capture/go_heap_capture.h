// Answers from Go's heap profiles, which cost a service next to nothing. Both calls throw Error.
#pragma once

#include <span>
#include <string>

#include "capture/input.h"
#include "capture/memory_capture.h"

namespace longpole {

MemoryAnswer profile_go_heap(const GoEndpoint& endpoint, const std::string& save, MemoryQuery query,
                             StackTable& stacks, const CaptureContext& context);

// `first` is a pprof profile. With others of the same process, the answer is from the earliest to the latest.
MemoryAnswer read_heap_profiles(Input& first, std::span<const SourceOptions> others, MemoryQuery query,
                                StackTable& stacks, const CaptureContext& context);

}  // namespace longpole
