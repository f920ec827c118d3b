// Gives each object to the nearest of its dominators that a person can find in the source: a static field,
// or one of the few objects of a type of theirs.
#pragma once

#include "analysis/holders/heap_holders.h"
#include "model/footprint/heap_graph.h"

namespace longpole {

// `stacks` decides which types are the user's, as it does for functions.
HeapHolders rank_holders(const HeapGraph& graph, const StackTable& stacks);

// The later graph's holders, by what each has gained since the earlier.
HeapHolders compare_holders(const HeapHolders& earlier, HeapHolders later);

}  // namespace longpole
