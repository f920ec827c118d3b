#pragma once

#include <optional>
#include <span>

#include "queries/memory/memory_query.h"

namespace longpole {

// `first` is a heap graph. Given `others`, the answer is the change from it to the last of those. Throws
// Error.
MemoryAnswer read_heap_graphs(InputFile& first, std::span<const Input::File> others, const StackTable& stacks,
                              const CaptureContext& context);

// Ranks the origin's heap graph, if it has one, and frees it. Holders that were ranked before become what the
// new ones are compared with.
void take_holders(MemoryOrigin& origin, std::optional<HeapHolders>& holders, const StackTable& stacks);

// Adds them to a finished report, whose finding they may change.
void add_holders(MemoryReport& report, std::optional<HeapHolders> holders, const StackTable& stacks,
                 Warnings& warnings);

}  // namespace longpole
