#include "output/page/page_flames.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "analysis/profile/profile_views.h"

namespace longpole {
namespace {

constexpr double kLeastFlameShare = 0.0001;
constexpr std::size_t kTopFunctionsOnPage = 15;
constexpr std::size_t kBytesOfANode = 20;

std::size_t bytes_of(const std::vector<TreeNode>& tree, const StackTable& stacks) {
  std::vector<bool> is_named(stacks.function_count());
  std::size_t bytes = kBytesOfANode * tree.size();
  for (const TreeNode& node : tree) {
    const FunctionId function = stacks.function(node.entry.frame);
    // The page has each name in full and in short.
    if (!is_named[index_of(function)]) bytes += kBytesOfANode + 2 * stacks.name(function).size();
    is_named[index_of(function)] = true;
  }
  return bytes;
}

// Drops each node that is smaller than `least`, with all that is under it.
void prune(std::vector<TreeNode>& tree, double least) {
  std::size_t kept = 0;
  std::size_t deepest_allowed = 0;
  for (const TreeNode& node : tree) {
    if (node.depth > deepest_allowed) continue;
    const bool is_kept = std::abs(static_cast<double>(node.entry.cum)) >= least;
    deepest_allowed = node.depth + (is_kept ? 1 : 0);
    if (is_kept) tree[kept++] = node;
  }
  tree.resize(kept);
}

void write_entries(Json& json, PageTables& tables, const StackTable& stacks,
                   std::span<const ProfileEntry> entries, std::size_t count) {
  json.array(entries.first(std::min(entries.size(), count)), [&](const ProfileEntry& entry) {
    json.tuple(tables.function(stacks, stacks.function(entry.frame)), entry.flat, entry.cum);
  });
}

}  // namespace

void write_flame(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks,
                 FlameLimits limits) {
  double least_share = 0;
  std::vector<TreeNode> tree = profile_tree(profile, stacks, Granularity::functions, least_share);
  if (tree.size() > limits.max_nodes && bytes_of(tree, stacks) > limits.max_bytes) {
    while (tree.size() > limits.max_nodes && least_share < 0.1) {
      least_share = std::max(kLeastFlameShare, 3 * least_share);
      prune(tree, least_share * magnitude_of(profile));
    }
    tree.resize(std::min(tree.size(), limits.max_nodes));

    const std::vector<ProfileEntry> entries =
        profile_entries(profile, stacks, EntryOrder::cum, Granularity::functions);
    write_entries(json.key("functions"), tables, stacks, entries, limits.max_nodes);
    json.field("largest_unlisted",
               entries.size() > limits.max_nodes ? std::abs(entries[limits.max_nodes].cum) : 0);
  }

  json.field("type", profile.type);
  json.field("unit", profile.unit);
  json.field("total", profile.total());
  json.field("least_share", least_share);
  json.key("nodes").array(tree, [&](const TreeNode& node) {
    json.tuple(node.depth, tables.function(stacks, stacks.function(node.entry.frame)), node.entry.cum);
  });
}

void write_top_functions(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks) {
  json.field("magnitude", magnitude_of(profile));
  write_entries(json.key("top"), tables, stacks,
                profile_entries(profile, stacks, EntryOrder::flat, Granularity::functions),
                kTopFunctionsOnPage);
  write_entries(json.key("blamed"), tables, stacks, blamed_entries(profile, stacks), kTopFunctionsOnPage);
}

}  // namespace longpole
