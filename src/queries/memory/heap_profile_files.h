#pragma once

#include <span>

#include "queries/memory/memory_query.h"

namespace longpole {

// `first` is a heap profile or a dump of goroutines. Given `others` of the same process, the answer is the
// change from the earliest to the latest. Throws Error.
MemoryAnswer read_heap_profiles(Input& first, std::span<const Input::File> others, MemoryQuery query,
                                StackTable& stacks, const CaptureContext& context);

}  // namespace longpole
