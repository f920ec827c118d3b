#include "analysis/holders/holder_ranking.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "analysis/holders/dominator_tree.h"
#include "base/hash.h"
#include "base/text.h"

namespace longpole {
namespace {

using NodeRole = HeapGraph::Role;

// The objects of a type that has more are what is held, and not who holds it.
constexpr std::uint64_t kMostOfAHolderType = 16;
// An object that several paths lead to has no one holder, so it is one itself if it keeps this share of the
// heap.
constexpr std::uint64_t kOneInForOwnRow = 100;
constexpr std::size_t kTypesOfAHolder = 5;
constexpr std::size_t kRowsWithPath = 100;
constexpr std::size_t kPathEnds = 8;

struct Total {
  std::uint64_t objects = 0;
  std::uint64_t bytes = 0;

  void add(std::uint64_t size) {
    ++objects;
    bytes += size;
  }
};

void sort_by_bytes(std::vector<TypeTotal>& types) {
  std::ranges::sort(types, [](const TypeTotal& one, const TypeTotal& other) {
    return std::tie(other.bytes, one.name) < std::tie(one.bytes, other.name);
  });
}

class HolderRanker {
 public:
  using Node = HeapGraph::Node;

  HolderRanker(const HeapGraph& graph, const StackTable& stacks)
      : graph_(graph), tree_(find_dominators(graph)), by_type_(graph.types.size()) {
    for (const HeapGraph::Type& type : graph.types) {
      is_users_.push_back(type.role == NodeRole::object && !type.is_array && !type.is_generated &&
                          !type.is_callback && stacks.owner_of(type.name, "", type.owner) == Owner::user);
    }
  }

  HeapHolders rank() {
    count_objects();
    sum_retained();
    find_user_referrers();
    assign_rows();
    return describe();
  }

 private:
  struct Row {
    HolderRow described;
    Node largest = kNoNode;  // Of the nodes at which it starts.
    std::uint64_t shared_bytes = 0;
  };

  [[nodiscard]] bool is_object(Node node) const { return graph_.type(node).role == NodeRole::object; }
  [[nodiscard]] bool is_users(Node node) const { return is_users_[graph_.type_of[node]]; }
  [[nodiscard]] bool is_user_holder(Node node) const {
    return is_users(node) && by_type_[graph_.type_of[node]].objects <= kMostOfAHolderType;
  }
  [[nodiscard]] bool is_large(Node node) const { return retained_[node] > holders_.bytes / kOneInForOwnRow; }

  void count_objects() {
    for (Node node = 0; node < graph_.nodes(); ++node) {
      if (!is_object(node)) continue;
      by_type_[graph_.type_of[node]].add(graph_.size_of[node]);
      holders_.bytes += graph_.size_of[node];
      ++holders_.objects;
    }
    holders_.roots = graph_.nodes() - holders_.objects;
  }

  void sum_retained() {
    retained_ = graph_.size_of;
    largest_child_.assign(graph_.nodes(), kNoNode);
    for (const Node node : std::views::reverse(std::span(tree_.order).subspan(1))) {
      const Node above = tree_.dominator[node];
      retained_[above] += retained_[node];
      if (largest_child_[above] == kNoNode || retained_[node] > retained_[largest_child_[above]])
        largest_child_[above] = node;
    }
  }

  // A channel has a writer and a reader, so no one dominates it. The user's object that has it in a field is
  // still the best name for it, and that may not be on the shortest path.
  void find_user_referrers() {
    for (const Node from : tree_.nearest_first) {
      if (!is_user_holder(from)) continue;
      const auto note = [&](Node to) {
        if (is_large(to) && !is_users(to) && !is_above(to, from)) user_referrer_.try_emplace(to, from);
      };
      for (const Node to : graph_.targets(from)) note(to);
      for (const Node field : graph_.targets(from)) {
        if (is_users(field) || graph_.targets(field).size() > kMostOfAHolderType) continue;
        for (const Node to : graph_.targets(field)) note(to);
      }
    }
  }

  // Whether `node` dominates `other`, within a few steps.
  [[nodiscard]] bool is_above(Node node, Node other) const {
    for (std::size_t step = 0; step < 2 * kPathEnds && other != kNoNode && other != node; ++step)
      other = tree_.dominator[other];
    return other == node;
  }

  [[nodiscard]] std::string name_of_node(Node node) const {
    const HeapGraph::Type& type = graph_.type(node);
    return type.role == NodeRole::static_field ? "static " + type.name : type.name;
  }

  [[nodiscard]] std::string holder_name(Node node) const {
    if (graph_.type(node).role == NodeRole::static_field && !graph_.targets(node).empty())
      return name_of_node(node) + " (" + name_of_node(graph_.targets(node).front()) + ")";
    const Node referrer = tree_.referrer[node];
    if (referrer != kNoNode && graph_.type(referrer).role == NodeRole::static_field && is_object(node))
      return holder_name(referrer);
    const auto user = user_referrer_.find(node);
    return user == user_referrer_.end() ? name_of_node(node) : holder_name(user->second);
  }

  std::uint32_t row_named(const std::string& name, Node node) {
    const auto [entry, is_new] = row_by_name_.try_emplace(name, rows_.size());
    if (is_new) rows_.push_back({{.name = name}});
    Node& largest = rows_[entry->second].largest;
    if (node != kNoNode && (largest == kNoNode || retained_[node] > retained_[largest])) largest = node;
    return entry->second;
  }

  // Nearest first, a node's dominator and its referrer both have their rows before it does.
  void assign_rows() {
    std::vector<std::uint32_t> row_of(graph_.nodes(), kNoNode);
    std::vector<bool> is_in_item(graph_.nodes());
    for (const Node node : tree_.nearest_first) {
      const Node above = tree_.dominator[node];
      const bool has_many_paths = above != kNoNode && above != tree_.referrer[node] &&
                                  graph_.type(above).role == NodeRole::root_group;
      const bool starts_row =
          !is_object(node) || above == kNoNode || is_user_holder(node) ||
          (is_large(node) && (has_many_paths || graph_.type(above).role == NodeRole::root_group));
      if (starts_row) {
        row_of[node] = row_named(holder_name(node), node);
      } else {
        row_of[node] = row_of[has_many_paths ? tree_.referrer[node] : above];
        if (has_many_paths) rows_[row_of[node]].shared_bytes += retained_[node];
        is_in_item[node] = is_users(node) || is_in_item[above];
        if (is_users(node) && !is_in_item[above])
          items_[pack(row_of[node], graph_.type_of[node])].bytes += retained_[node];
      }
    }
    for (Node node = 0; node < graph_.nodes(); ++node) {
      if (!is_object(node)) continue;
      const std::uint32_t row = row_of[node] != kNoNode ? row_of[node] : row_named("(no root)", kNoNode);
      contents_[pack(row, graph_.type_of[node])].add(graph_.size_of[node]);
    }
  }

  // From the root to the row's node, and on down for as long as one object keeps most of the bytes.
  [[nodiscard]] std::vector<Node> path_through(Node node) const {
    std::vector<Node> path{node};
    if (const auto user = user_referrer_.find(node); user != user_referrer_.end())
      path.push_back(user->second);
    while (tree_.referrer[path.back()] != kNoNode) path.push_back(tree_.referrer[path.back()]);
    std::ranges::reverse(path);
    for (std::size_t step = 0; step < kPathEnds; ++step) {
      const Node next = largest_child_[path.back()];
      if (next == kNoNode || retained_[next] < retained_[node] / 3 ||
          graph_.type_of[next] == graph_.type_of[path.back()])
        break;
      path.push_back(next);
    }
    return path;
  }

  void describe_path(Row& row) const {
    const std::vector<Node> path = path_through(row.largest);
    HolderRow& described = row.described;
    for (std::size_t index = path.size() > 1 ? 1 : 0; index < path.size(); ++index) {
      if (index == kPathEnds && path.size() > 3 * kPathEnds) {
        described.path.push_back("(" + with_commas(path.size() - 3 * kPathEnds) + " more)");
        index = path.size() - 2 * kPathEnds;
      }
      if (is_user_holder(path[index]) ||
          (path[index] == row.largest && !user_referrer_.contains(row.largest)))
        described.holder_in_path = described.path.size();
      described.path.push_back(name_of_node(path[index]));
    }
    for (const Node node : std::ranges::subrange(std::ranges::find(path, row.largest), path.end())) {
      described.is_event |= graph_.type(node).is_callback;
      described.is_queue |= graph_.type(node).is_queue;
    }
    described.is_finalizer_queue = std::ranges::any_of(
        path, [&](Node node) { return graph_.type(node).role == NodeRole::finalizer_queue; });
  }

  void describe_contents() {
    for (const auto& [key, total] : contents_) {
      HolderRow& row = rows_[key >> 32].described;
      const std::string& type = graph_.types[key & kNoNode].name;
      row.bytes += total.bytes;
      row.objects += total.objects;
      row.types.push_back({type, total.objects, total.bytes});
      const auto item = items_.find(key);
      if (item != items_.end() &&
          (!row.item || std::tie(item->second.bytes, type) > std::tie(row.item->bytes, row.item->name)))
        row.item = {type, total.objects, item->second.bytes};
    }
  }

  HeapHolders describe() {
    describe_contents();
    std::erase_if(rows_, [](const Row& row) { return row.described.objects == 0; });
    std::ranges::stable_sort(rows_, std::greater{}, [](const Row& row) { return row.described.bytes; });
    for (Row& row : rows_) {
      HolderRow& described = row.described;
      if (row.largest != kNoNode && holders_.rows.size() < kRowsWithPath) describe_path(row);
      described.share = static_cast<double>(described.bytes) /
                        static_cast<double>(std::max<std::uint64_t>(holders_.bytes, 1));
      described.is_shared = row.shared_bytes > described.bytes / 2;
      if (described.item && described.item->bytes < described.bytes / 4) described.item.reset();
      sort_by_bytes(described.types);
      described.types.resize(std::min(described.types.size(), kTypesOfAHolder));
      holders_.rows.push_back(std::move(described));
    }
    for (std::size_t type = 0; type < by_type_.size(); ++type) {
      if (by_type_[type].objects > 0)
        holders_.types.push_back({graph_.types[type].name, by_type_[type].objects, by_type_[type].bytes});
    }
    sort_by_bytes(holders_.types);
    holders_.why_partial = graph_.why_partial;
    holders_.pause = graph_.pause;
    // A collection has just freed all that no root leads to, so the references to these were lost.
    const auto orphans = std::ranges::find(holders_.rows, "(no root)", &HolderRow::name);
    if (holders_.why_partial.empty() && orphans != holders_.rows.end() && orphans->share > 0.1)
      holders_.why_partial = "no root leads to " + counted(orphans->objects, "object");
    return std::move(holders_);
  }

  const HeapGraph& graph_;
  DominatorTree tree_;
  std::vector<Total> by_type_;
  std::vector<bool> is_users_;  // By type.
  std::vector<std::uint64_t> retained_;
  std::vector<Node> largest_child_;
  boost::unordered_flat_map<Node, Node> user_referrer_;
  std::vector<Row> rows_;
  boost::unordered_flat_map<std::string, std::uint32_t> row_by_name_;
  // Both are keyed by row and type.
  boost::unordered_flat_map<std::uint64_t, Total> contents_;
  boost::unordered_flat_map<std::uint64_t, Total> items_;
  HeapHolders holders_;
};

}  // namespace

HeapHolders rank_holders(const HeapGraph& graph, const StackTable& stacks) {
  return HolderRanker(graph, stacks).rank();
}

HeapHolders compare_holders(const HeapHolders& earlier, HeapHolders later) {
  std::map<std::string_view, std::uint64_t> before;
  for (const HolderRow& row : earlier.rows) before[row.name] = row.bytes;
  for (HolderRow& row : later.rows) row.grown_bytes = static_cast<std::int64_t>(row.bytes - before[row.name]);
  std::ranges::stable_sort(later.rows, std::greater{}, &HolderRow::grown_bytes);
  later.earlier_bytes = earlier.bytes;
  if (later.why_partial.empty()) later.why_partial = earlier.why_partial;
  return later;
}

}  // namespace longpole
