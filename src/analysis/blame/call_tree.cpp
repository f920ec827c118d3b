#include "analysis/blame/call_tree.h"

#include <algorithm>

#include "analysis/blame/blame.h"
#include "analysis/ranking_thresholds.h"
#include "base/hash.h"

namespace longpole {

// The runtime truncates a deep stack at a point that depends on what it was calling, so its outer frames
// would put similar stacks in different subtrees. Such a stack is therefore rooted at its last usual function
// that is not a helper, or at its last recursive call.
std::vector<StackId> frames_in_tree(const StackTable& stacks, StackId stack, const FunctionSet& usual,
                                    const FunctionSet& helpers) {
  std::vector<StackId> frames = stacks.outermost_first(stack);
  const bool may_be_cut = frames.size() >= StackTable::kMaybeCut;
  // Frames below the blamed one cannot change the answer.
  frames.erase(std::ranges::upper_bound(frames, frame_to_blame(stack, stacks)), frames.end());
  if (!may_be_cut) return frames;

  auto root = frames.begin();
  FunctionSet passed;
  for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
    const FunctionId function = stacks.function(*frame);
    const bool recurs = !passed.insert(function).second;
    if (recurs || (usual.contains(function) && !helpers.contains(function))) root = frame;
  }
  frames.erase(frames.begin(), root);
  return frames;
}

void CallTree::add(StackId stack, double score, std::size_t item) {
  NodeId node = stack == StackId::none ? child_of(kRoot, FunctionId::none) : kRoot;
  for (const StackId prefix : frames_in_tree(stacks_, stack, usual_, helpers_)) {
    node = child_of(node, stacks_.function(prefix));
  }
  nodes_[node].items.push_back(item);
  for (; node != kRoot; node = nodes_[node].parent) nodes_[node].score += score;
}

CallTree::Subtree CallTree::take_heaviest() {
  NodeId node = kRoot;
  for (NodeId child = heaviest_child(node); child != kRoot; child = heaviest_child(node)) {
    if (node != kRoot && nodes_[child].score < share_needed(node, child) * nodes_[node].score) break;
    node = child;
  }
  if (node == kRoot) return {};
  if (const NodeId caller = back_out_of_helpers(node); nodes_[caller].score > 0) node = caller;

  Subtree subtree{nodes_[node].depth, {}};
  const double score = nodes_[node].score;
  for (NodeId above = nodes_[node].parent; above != kRoot; above = nodes_[above].parent)
    nodes_[above].score -= score;
  std::erase(nodes_[nodes_[node].parent].children, node);
  take_items(node, subtree.items);
  return subtree;
}

CallTree::NodeId CallTree::child_of(NodeId parent, FunctionId function) {
  const auto [entry, is_new] = children_.emplace(pack(parent, static_cast<std::uint32_t>(function)),
                                                 static_cast<NodeId>(nodes_.size()));
  if (is_new) {
    nodes_[parent].children.push_back(entry->second);
    nodes_.push_back({.parent = parent, .function = function, .depth = nodes_[parent].depth + 1});
  }
  return entry->second;
}

// Returns kRoot if no child has a score of at least a nanosecond.
CallTree::NodeId CallTree::heaviest_child(NodeId parent) const {
  const std::vector<NodeId>& children = nodes_[parent].children;
  const auto heaviest =
      std::ranges::max_element(children, {}, [this](NodeId child) { return nodes_[child].score; });
  return heaviest != children.end() && nodes_[*heaviest].score >= 1 ? *heaviest : kRoot;
}

// The share of the parent's score that a child needs for the search to descend to it. The search should stop
// where slow requests leave the usual functions, or deeper if one callee has nearly all of the score.
double CallTree::share_needed(NodeId parent, NodeId child) const {
  if (stacks_.owner(nodes_[parent].function) != Owner::user) return kShareBelowLibrary;
  if (!usual_.contains(nodes_[parent].function)) return kShareBelowUnusual;
  return usual_.contains(nodes_[child].function) ? kShareOfUsualCallee : kShareOfUnusualCallee;
}

// Moves the blame from a shared helper up to its caller, whose name says more. It stops short of the handler,
// which every request passes through.
CallTree::NodeId CallTree::back_out_of_helpers(NodeId node) const {
  while (true) {
    const NodeId blamed = user_frame_at_or_above(node);
    if (blamed == kRoot || !helpers_.contains(nodes_[blamed].function)) return node;
    const NodeId caller = user_frame_at_or_above(nodes_[blamed].parent);
    if (caller == kRoot) return node;
    const bool is_entry = stacks_.owner(nodes_[nodes_[caller].parent].function) != Owner::user;
    if (is_entry && usual_.contains(nodes_[caller].function)) return node;
    node = caller;
  }
}

CallTree::NodeId CallTree::user_frame_at_or_above(NodeId node) const {
  while (node != kRoot && stacks_.owner(nodes_[node].function) != Owner::user) node = nodes_[node].parent;
  return node;
}

void CallTree::take_items(NodeId node, std::vector<std::size_t>& items) {
  for (std::vector<NodeId> pending{node}; !pending.empty();) {
    const Node& next = nodes_[pending.back()];
    pending.pop_back();
    items.insert(items.end(), next.items.begin(), next.items.end());
    pending.insert(pending.end(), next.children.begin(), next.children.end());
  }
}

}  // namespace longpole
