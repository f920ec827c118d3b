// The heap graph that dotnet-gcdump and PerfView write. After two object headers come:
//
//   total size, root     types: name, usual size, assembly     each node's offset in the blob
//   the blob             each node's address                   how far the graph was thinned out
//
// A node in the blob is its type, its size unless that is the type's usual one, and its targets.
#pragma once

#include "base/bytes.h"
#include "model/footprint/heap_graph.h"
#include "recording/input.h"

namespace longpole::dotnet {

bool is_gcdump(Bytes start);

// Throws Error.
HeapGraph read_gcdump(Input& input);

}  // namespace longpole::dotnet
