#include "analysis/blame/call_tree.h"

#include <algorithm>

#include "analysis/ranking_thresholds.h"
#include "base/hash.h"

namespace longpole {

void CallTree::Weight::add(const Weight& other, double factor) {
  score += factor * other.score;
  on_cpu += factor * other.on_cpu;
  use.time += factor * other.use.time;
  use.calls += factor * other.use.calls;
}

void CallTree::add(std::span<const StackId> frames, const Weight& weight) {
  NodeId node = kRoot;
  for (const StackId frame : frames) node = child_of(node, frame);
  nodes_[node].items.push_back(items_.size());
  items_.push_back({node, weight.score});
  for (; node != kRoot; node = nodes_[node].parent) nodes_[node].weight.add(weight);
}

std::optional<CallTree::Branch> CallTree::find_heaviest() const {
  NodeId node = kRoot;
  for (NodeId child = next_below(node); child != kRoot; child = next_below(node)) node = child;
  if (node == kRoot) return std::nullopt;
  const std::size_t item =
      std::ranges::max(items_under(node), {}, [this](std::size_t each) { return items_[each].score; });
  return Branch{item, nodes_[node].depth, nodes_[node].weight.use};
}

std::vector<std::size_t> CallTree::take(const Branch& branch, std::size_t depth) {
  NodeId node = items_[branch.item].node;
  while (nodes_[node].depth > branch.depth) node = nodes_[node].parent;
  const double least = nodes_[node].weight.score / 2;
  while (nodes_[node].depth > depth && nodes_[nodes_[node].parent].weight.score >= least)
    node = nodes_[node].parent;

  for (NodeId above = nodes_[node].parent; above != kRoot; above = nodes_[above].parent)
    nodes_[above].weight.add(nodes_[node].weight, -1);
  std::erase(nodes_[nodes_[node].parent].children, node);
  return items_under(node);
}

CallTree::NodeId CallTree::child_of(NodeId parent, StackId frame) {
  const auto [entry, is_new] = children_.emplace(
      pack(parent, static_cast<std::uint32_t>(stacks_.enclosing(frame))), static_cast<NodeId>(nodes_.size()));
  if (is_new) {
    nodes_[parent].children.push_back(entry->second);
    nodes_.push_back({.parent = parent, .frame = frame, .depth = nodes_[parent].depth + 1});
  }
  return entry->second;
}

// The heaviest child that the search may go down to, or kRoot. It needs a score of at least a nanosecond.
CallTree::NodeId CallTree::next_below(NodeId parent) const {
  const Node& above = nodes_[parent];
  NodeId best = kRoot;
  for (const NodeId id : above.children) {
    const double score = nodes_[id].weight.score;
    if (score < 1 || (best != kRoot && score <= nodes_[best].weight.score)) continue;
    if (parent == kRoot || score >= share_needed(above, nodes_[id]) * above.weight.score) best = id;
  }
  return best;
}

// The share of the parent's score that a child needs for the search to descend to it. The search should stop
// where slow requests leave the usual functions, or deeper if one callee has nearly all of the score.
double CallTree::share_needed(const Node& parent, const Node& child) const {
  if (stacks_.owner(parent.frame) != Owner::user) return kShareBelowLibrary;
  const bool is_usual = is_usual_(parent.frame);
  if (child.mostly_waits()) {
    if (child.weight.use.calls >= kCallsOfALoop &&
        parent.weight.use.calls >= child.weight.use.calls + kCallsOfALoop)
      return kShareInALoop;
    return is_usual || parent.depth == 1 ? kShareOfASeparateWait : kShareOfUsualCallee;
  }
  if (!is_usual) return kShareBelowUnusual;
  return is_usual_(child.frame) ? kShareOfUsualCallee : kShareOfUnusualCallee;
}

std::vector<std::size_t> CallTree::items_under(NodeId node) const {
  std::vector<std::size_t> items;
  for (std::vector<NodeId> pending{node}; !pending.empty();) {
    const Node& next = nodes_[pending.back()];
    pending.pop_back();
    items.insert(items.end(), next.items.begin(), next.items.end());
    pending.insert(pending.end(), next.children.begin(), next.children.end());
  }
  return items;
}

}  // namespace longpole
