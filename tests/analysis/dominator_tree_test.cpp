#include "analysis/holders/dominator_tree.h"

#include <gtest/gtest.h>

#include <random>

namespace longpole {
namespace {

using Targets = std::vector<std::vector<HeapGraph::Node>>;

HeapGraph graph_of(const Targets& targets) {
  HeapGraph graph{.types = {{"T"}}, .first_edge = {0}};
  for (const auto& each : targets) {
    graph.type_of.push_back(0);
    graph.size_of.push_back(1);
    graph.edges.insert(graph.edges.end(), each.begin(), each.end());
    graph.first_edge.push_back(static_cast<std::uint32_t>(graph.edges.size()));
  }
  return graph;
}

std::vector<bool> reached_without(const Targets& targets, HeapGraph::Node removed) {
  std::vector<bool> is_reached(targets.size());
  for (std::vector<HeapGraph::Node> open{0}; !open.empty();) {
    const HeapGraph::Node node = open.back();
    open.pop_back();
    if (node == removed || is_reached[node]) continue;
    is_reached[node] = true;
    open.insert(open.end(), targets[node].begin(), targets[node].end());
  }
  return is_reached;
}

TEST(DominatorTree, AgreesWithRemovingEachNodeInTurn) {
  std::mt19937 random(19);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the seed makes a failure repeat.
  for (int round = 0; round < 500; ++round) {
    Targets targets(2 + random() % 30);
    for (std::size_t edge = targets.size() * (2 + random() % 4) / 2; edge > 0; --edge)
      targets[random() % targets.size()].push_back(static_cast<HeapGraph::Node>(random() % targets.size()));
    const DominatorTree tree = find_dominators(graph_of(targets));
    const std::vector<bool> is_reachable = reached_without(targets, kNoNode);
    for (HeapGraph::Node removed = 0; removed < targets.size(); ++removed) {
      const std::vector<bool> is_kept = reached_without(targets, removed);
      for (HeapGraph::Node node = 0; node < targets.size(); ++node) {
        HeapGraph::Node above = node;
        while (above != kNoNode && above != removed) above = tree.dominator[above];
        ASSERT_EQ(is_reachable[node] && above == removed, is_reachable[node] && !is_kept[node]) << round;
      }
    }
  }
}

TEST(DominatorTree, TakesALongRingThatIsLinkedBothWays) {
  constexpr HeapGraph::Node kLength = 300'000;
  Targets targets(kLength);
  for (HeapGraph::Node node = 0; node < kLength; ++node)
    targets[node] = {(node + 1) % kLength, (node + kLength - 1) % kLength};
  EXPECT_EQ(std::ranges::count(find_dominators(graph_of(targets)).dominator, 0), kLength - 1);
}

}  // namespace
}  // namespace longpole
