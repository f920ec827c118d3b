// Merges scored stacks by function, to find the few subtrees that hold most of the score. A slow branch with
// six callees is then one cause, not six.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/blame/blame.h"
#include "model/stacks.h"

namespace longpole {

// The frames of a stack that form its path in the tree, outermost first.
std::vector<StackId> frames_in_tree(const StackTable& stacks, StackId stack, const FunctionSet& usual,
                                    const FunctionSet& helpers);

class CallTree {
 public:
  struct Subtree {
    std::size_t depth = 0;           // How many frames in the tree its stacks share.
    std::vector<std::size_t> items;  // The `item` values that were given to add().
  };

  // `usual` holds the functions that typical requests pass through too.
  CallTree(const StackTable& stacks, const FunctionSet& helpers, const FunctionSet& usual)
      : stacks_(stacks), helpers_(helpers), usual_(usual) {}

  void add(StackId stack, double score, std::size_t item);
  // Removes and returns the subtree that explains most. It has no items once no positive score is left.
  Subtree take_heaviest();

 private:
  using NodeId = std::uint32_t;
  static constexpr NodeId kRoot = 0;

  struct Node {
    NodeId parent = kRoot;
    FunctionId function{};
    std::size_t depth = 0;
    double score = 0;  // The total of its whole subtree.
    std::vector<NodeId> children;
    std::vector<std::size_t> items;
  };

  NodeId child_of(NodeId parent, FunctionId function);
  [[nodiscard]] NodeId heaviest_child(NodeId parent) const;
  [[nodiscard]] double share_needed(NodeId parent, NodeId child) const;
  [[nodiscard]] NodeId back_out_of_helpers(NodeId node) const;
  [[nodiscard]] NodeId user_frame_at_or_above(NodeId node) const;
  void take_items(NodeId node, std::vector<std::size_t>& items);

  const StackTable& stacks_;
  const FunctionSet& helpers_;
  const FunctionSet& usual_;
  std::vector<Node> nodes_{1};
  boost::unordered_flat_map<std::uint64_t, NodeId> children_;
};

}  // namespace longpole
