#include "runtimes/dotnet/heap/graph_size.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "model/footprint/heap_graph.h"

namespace longpole::dotnet {
namespace {

// The graph takes 16 and 4 of these, and the search for dominators the rest.
constexpr std::uint64_t kGraphBytesPerObject = 60;
constexpr std::uint64_t kGraphBytesPerReference = 8;

bool is_within_limits(const GraphSize& size) {
  return size.objects <= HeapGraph::kMaxNodes && size.references <= HeapGraph::kMaxEdges;
}

}  // namespace

std::uint64_t GraphSize::bytes_needed() const {
  return kGraphBytesPerObject * objects + kGraphBytesPerReference * references + other_bytes;
}

bool GraphSize::fits(MemoryRoom& room) const {
  return is_within_limits(*this) && room.fits(bytes_needed());
}

void GraphSize::check(MemoryRoom& room, const std::string& name) const {
  if (fits(room)) return;
  const std::string graph = "the heap graph of " + name;
  if (is_within_limits(*this)) {
    room.refuse(bytes_needed(), graph,
                counted(objects, "object") + " with " + counted(references, "reference"),
                "Or use --leaks on the service, which samples.");
  }
  throw Error(fmt::format("{} is past longpole's limit of {}", graph,
                          objects > HeapGraph::kMaxNodes ? counted(HeapGraph::kMaxNodes, "object")
                                                         : counted(HeapGraph::kMaxEdges, "reference")),
              "Use --leaks on the service, which samples.");
}

}  // namespace longpole::dotnet
