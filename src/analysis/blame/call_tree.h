// Merges scored paths of calls by function, to find the few subtrees that hold most of the score. A slow
// branch with six callees is then one cause, not six.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "analysis/blame/time_profile.h"
#include "model/stacks.h"

namespace longpole {

class CallTree {
 public:
  struct Weight {
    double score = 0;
    double on_cpu = 0;  // The part of the score that is computation.
    ChainUse use;       // In a slow request, of whose time the score is the excess.

    void add(const Weight& other, double factor = 1);
  };

  struct Branch {
    std::size_t item = 0;   // The heaviest under it.
    std::size_t depth = 0;  // How many frames of that item's path lead to it.
    ChainUse use;
  };

  // `is_usual` says whether typical requests pass through a frame's function too.
  CallTree(const StackTable& stacks, std::function<bool(StackId)> is_usual)
      : stacks_(stacks), is_usual_(std::move(is_usual)) {}

  // Items are numbered from 0, in the order that they are added.
  void add(std::span<const StackId> frames, const Weight& weight);
  // Goes down while one callee holds most of the score. Empty once no positive score is left.
  [[nodiscard]] std::optional<Branch> find_heaviest() const;
  // Removes the subtree at this depth of the branch, or the branch alone if the rest outweighs it. Returns
  // its items.
  std::vector<std::size_t> take(const Branch& branch, std::size_t depth);

 private:
  using NodeId = std::uint32_t;
  static constexpr NodeId kRoot = 0;

  struct Node {
    NodeId parent = kRoot;
    StackId frame{};
    std::size_t depth = 0;
    Weight weight;  // Of its whole subtree.
    std::vector<NodeId> children;
    std::vector<std::size_t> items;

    [[nodiscard]] bool mostly_waits() const { return 2 * weight.on_cpu < weight.score; }
  };
  struct Item {
    NodeId node = kRoot;
    double score = 0;
  };

  NodeId child_of(NodeId parent, StackId frame);
  [[nodiscard]] NodeId next_below(NodeId parent) const;
  [[nodiscard]] double share_needed(const Node& parent, const Node& child) const;
  [[nodiscard]] std::vector<std::size_t> items_under(NodeId node) const;

  const StackTable& stacks_;
  std::function<bool(StackId)> is_usual_;
  std::vector<Node> nodes_{1};
  std::vector<Item> items_;
  boost::unordered_flat_map<std::uint64_t, NodeId> children_;
};

}  // namespace longpole
