#include "analysis/holders/dominator_tree.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace longpole {
namespace {

// Lengauer and Tarjan's algorithm, with path compression. From number_depth_first() on, it works with the
// nodes' numbers in that order.
class DominatorFinder {
 public:
  using Node = HeapGraph::Node;

  explicit DominatorFinder(const HeapGraph& graph) : graph_(graph) {}

  DominatorTree find() {
    find_referrers();
    number_depth_first();
    list_predecessors();
    const std::vector<Node> by_number = dominators_by_number();
    tree_.dominator.assign(graph_.nodes(), kNoNode);
    for (Node number = 1; number < by_number.size(); ++number)
      tree_.dominator[tree_.order[number]] = tree_.order[by_number[number]];
    return std::move(tree_);
  }

 private:
  // Breadth first: from the static fields, and then from the other roots.
  void find_referrers() {
    std::vector<Node>& reached = tree_.nearest_first;
    reached.reserve(graph_.nodes());
    reached.push_back(graph_.root);
    tree_.referrer.assign(graph_.nodes(), kNoNode);
    is_static_.resize(graph_.nodes());
    for (const bool is_first_round : {true, false}) {
      for (std::size_t next = 0; next < reached.size(); ++next) {
        const Node from = reached[next];
        const bool is_put_off =
            is_first_round && (graph_.type(from).role == HeapGraph::Role::root_group ||
                               graph_.type(from).role == HeapGraph::Role::finalizer_queue);
        for (const Node to : graph_.targets(from)) {
          const bool is_object = graph_.type(to).role == HeapGraph::Role::object;
          if (to == graph_.root || tree_.referrer[to] != kNoNode || (is_put_off && is_object)) continue;
          tree_.referrer[to] = from;
          is_static_[to] =
              is_first_round && (is_object || graph_.type(to).role == HeapGraph::Role::static_field);
          reached.push_back(to);
        }
      }
    }
  }

  [[nodiscard]] bool counts(Node from, Node to) const {
    return is_static_[from] || !is_static_[to] || tree_.referrer[to] == from;
  }

  void number_depth_first() {
    number_of_.assign(graph_.nodes(), kNoNode);
    tree_.order.reserve(tree_.nearest_first.size());
    parent_.reserve(tree_.nearest_first.size());
    std::vector<std::uint32_t> next_edge(graph_.first_edge);
    const auto visit = [&](Node node, Node parent) {
      number_of_[node] = static_cast<Node>(tree_.order.size());
      tree_.order.push_back(node);
      parent_.push_back(parent);
      return number_of_[node];
    };
    for (Node number = visit(graph_.root, kNoNode); number != kNoNode;) {
      const Node from = tree_.order[number];
      if (next_edge[from] == graph_.first_edge[from + 1]) {
        number = parent_[number];
      } else if (const Node to = graph_.edges[next_edge[from]++];
                 number_of_[to] == kNoNode && counts(from, to)) {
        number = visit(to, number);
      }
    }
  }

  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (const Node from : tree_.order) {
      for (const Node to : graph_.targets(from)) {
        if (counts(from, to)) visit(number_of_[from], number_of_[to]);
      }
    }
  }

  void list_predecessors() {
    first_predecessor_.assign(tree_.order.size() + 1, 0);
    for_each_edge([&](Node /*from*/, Node to) { ++first_predecessor_[to]; });
    std::partial_sum(first_predecessor_.begin(), first_predecessor_.end(), first_predecessor_.begin());
    predecessors_.resize(first_predecessor_.back());
    for_each_edge([&](Node from, Node to) { predecessors_[--first_predecessor_[to]] = from; });
    number_of_ = std::vector<Node>();
  }

  std::vector<Node> dominators_by_number() {
    const auto count = static_cast<Node>(tree_.order.size());
    semi_.resize(count);
    std::iota(semi_.begin(), semi_.end(), 0);
    least_ = semi_;
    // Until a node's dominator is known, its entry links the nodes that have the same semidominator.
    std::vector<Node> dominator(count, kNoNode);
    std::vector<Node> first_waiting(count, kNoNode);
    for (Node node = count; node-- > 0;) {
      for (Node waiting = first_waiting[node]; waiting != kNoNode;) {
        const Node least = least_above(waiting, node);
        waiting = std::exchange(dominator[waiting], semi_[least] < node ? least : node);
      }
      if (node == 0) break;
      for (std::uint32_t at = first_predecessor_[node]; at < first_predecessor_[node + 1]; ++at)
        semi_[node] = std::min(semi_[node], semi_[least_above(predecessors_[at], node)]);
      dominator[node] = std::exchange(first_waiting[semi_[node]], node);
    }
    for (Node node = 1; node < count; ++node) {
      if (dominator[node] != semi_[node]) dominator[node] = dominator[dominator[node]];
    }
    return dominator;
  }

  // Among `node` and its ancestors numbered above `limit`, the one with the lowest semidominator.
  Node least_above(Node node, Node limit) {
    if (node <= limit) return node;
    for (Node at = node; parent_[at] > limit; at = parent_[at]) trail_.push_back(at);
    for (; !trail_.empty(); trail_.pop_back()) {
      const Node at = trail_.back();
      if (semi_[least_[parent_[at]]] < semi_[least_[at]]) least_[at] = least_[parent_[at]];
      parent_[at] = parent_[parent_[at]];
    }
    return least_[node];
  }

  const HeapGraph& graph_;
  DominatorTree tree_;
  std::vector<bool> is_static_;
  std::vector<Node> number_of_;
  std::vector<Node> parent_;  // In the depth-first tree, until paths are compressed.
  std::vector<std::uint32_t> first_predecessor_;
  std::vector<Node> predecessors_;
  std::vector<Node> semi_;
  std::vector<Node> least_;
  std::vector<Node> trail_;
};

}  // namespace

DominatorTree find_dominators(const HeapGraph& graph) {
  return DominatorFinder(graph).find();
}

}  // namespace longpole
