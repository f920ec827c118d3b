#include "output/page/page_flames.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "analysis/profile_views.h"

namespace longpole {
namespace {

constexpr double kLeastFlameShare = 0.0001;
constexpr std::size_t kTopFunctionsOnPage = 15;

}  // namespace

void write_flame(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks,
                 std::size_t max_nodes) {
  double least_share = kLeastFlameShare;
  std::vector<TreeNode> tree = profile_tree(profile, stacks, Granularity::functions, least_share);
  while (tree.size() > max_nodes && least_share < 0.1) {
    least_share *= 3;
    tree = profile_tree(profile, stacks, Granularity::functions, least_share);
  }
  tree.resize(std::min(tree.size(), max_nodes));

  json.field("type", profile.type);
  json.field("unit", profile.unit);
  json.field("total", profile.total());
  json.field("least_share", least_share);
  json.key("nodes").array(tree, [&](const TreeNode& node) {
    json.tuple(node.depth, tables.function(stacks, stacks.function(node.entry.frame)), node.entry.cum);
  });
}

void write_top_functions(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks) {
  const auto write_list = [&](std::string_view name, std::vector<ProfileEntry> entries) {
    entries.resize(std::min(entries.size(), kTopFunctionsOnPage));
    json.key(name).array(entries, [&](const ProfileEntry& entry) {
      json.tuple(tables.function(stacks, stacks.function(entry.frame)), entry.flat, entry.cum);
    });
  };
  write_list("top", profile_entries(profile, stacks, EntryOrder::flat, Granularity::functions));
  write_list("blamed", blamed_entries(profile, stacks));
}

}  // namespace longpole
