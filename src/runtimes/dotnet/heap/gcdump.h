// The heap graph that dotnet-gcdump and PerfView write. After two object headers come:
//
//   total size, root     types: name, usual size, assembly     each node's offset in the blob
//   the blob             each node's address                   how far the graph was thinned out
//
// A node in the blob is its type, its size unless that is the type's usual one, and its targets.
#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "model/footprint/heap_graph.h"

namespace longpole::dotnet {

// The format's own offsets end at 2 GiB.
inline constexpr std::uint64_t kMaxGcdumpBytes = std::uint64_t{2} << 30;

bool is_gcdump(Bytes start);

// Throws Error, which calls the file `name`.
HeapGraph parse_gcdump(Bytes bytes, const std::string& name);

}  // namespace longpole::dotnet
