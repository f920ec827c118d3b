// A node dominates another if every path from the root to the other goes through it, so that freeing the one
// frees the other. Nothing here recurses, since a linked list makes paths of millions.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "model/footprint/heap_graph.h"

namespace longpole {

inline constexpr HeapGraph::Node kNoNode = std::numeric_limits<HeapGraph::Node>::max();

// An object that a static field leads to is held by that field, whichever handles and running methods also
// refer to it just now. So their references to such objects are left out.
struct DominatorTree {
  // The reachable nodes, each after its dominator.
  std::vector<HeapGraph::Node> order;
  // The rest are by node, with kNoNode for the root and for a node that cannot be reached.
  std::vector<HeapGraph::Node> dominator;
  // The node before it on a shortest path from the root.
  std::vector<HeapGraph::Node> referrer;
  // The reachable nodes, each after its referrer.
  std::vector<HeapGraph::Node> nearest_first;
};

DominatorTree find_dominators(const HeapGraph& graph);

}  // namespace longpole
