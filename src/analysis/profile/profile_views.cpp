#include "analysis/profile/profile_views.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "analysis/blame/blame.h"
#include "base/hash.h"

namespace longpole {
namespace {

// For each stack, whether any of its frames matches. One pass is enough, since a stack's id is
// greater than its caller's.
std::vector<bool> passes_through(const Pattern& pattern, const StackTable& stacks) {
  boost::unordered_flat_map<std::string_view, bool> known;
  const auto matches = [&](std::string_view text) {
    const auto [entry, is_new] = known.try_emplace(text);
    if (is_new) entry->second = !text.empty() && pattern.matches(text);
    return entry->second;
  };
  std::vector<bool> passes(stacks.stack_count());
  for (std::size_t index = 1; index < passes.size(); ++index) {
    const Frame& frame = stacks.frame(id_at<StackId>(index));
    passes[index] = passes[index_of(frame.caller)] || matches(stacks.name(frame.function)) ||
                    matches(stacks.text(frame.file));
  }
  return passes;
}

std::uint64_t entry_key(const Frame& frame, Granularity granularity) {
  return pack(granularity == Granularity::lines ? frame.line : 0, static_cast<std::uint32_t>(frame.function));
}

void add_flat(ProfileEntry& entry, const Profile::Row& row) {
  entry.flat = bounded_sum(entry.flat, row.value);
  if (row.kind && is_on_cpu(*row.kind)) entry.flat_on_cpu = bounded_sum(entry.flat_on_cpu, row.value);
}

inline void add_cum(ProfileEntry& entry, const Profile::Row& row) {
  entry.cum = bounded_sum(entry.cum, row.value);
  if (row.kind && is_on_cpu(*row.kind)) entry.cum_on_cpu = bounded_sum(entry.cum_on_cpu, row.value);
}

auto entry_rank(const ProfileEntry& entry, const StackTable& stacks, EntryOrder order) {
  const auto [first, second] =
      order == EntryOrder::flat ? std::pair(entry.flat, entry.cum) : std::pair(entry.cum, entry.flat);
  return std::tuple(-std::abs(first), stacks.name(entry.frame), -std::abs(second),
                    stacks.frame(entry.frame).line);
}

// Entries with no flat value are sorted by cum. There are many, and their names would give no useful order.
void sort_entries(std::vector<ProfileEntry>& entries, const StackTable& stacks, EntryOrder order,
                  std::size_t in_order) {
  const auto comes_first = [&](const ProfileEntry& left, const ProfileEntry& right) {
    const EntryOrder by = left.flat == 0 && right.flat == 0 ? EntryOrder::cum : order;
    const auto figure = by == EntryOrder::flat ? &ProfileEntry::flat : &ProfileEntry::cum;
    if (std::abs(left.*figure) != std::abs(right.*figure))
      return std::abs(left.*figure) > std::abs(right.*figure);
    return entry_rank(left, stacks, by) < entry_rank(right, stacks, by);
  };
  const auto middle = entries.begin() + static_cast<std::ptrdiff_t>(std::min(in_order, entries.size()));
  std::ranges::partial_sort(entries, middle, comes_first);
}

}  // namespace

void apply_filter(const ProfileFilter& filter, const StackTable& stacks, Profile& profile) {
  for (const bool keeps : {true, false}) {
    const std::optional<Pattern>& pattern = keeps ? filter.focus : filter.ignore;
    if (!pattern) continue;
    const std::vector<bool> passes = passes_through(*pattern, stacks);
    std::erase_if(profile.rows,
                  [&](const Profile::Row& row) { return passes[index_of(row.stack)] != keeps; });
  }
}

std::vector<ProfileEntry> profile_entries(const Profile& profile, const StackTable& stacks, EntryOrder order,
                                          Granularity granularity, std::size_t in_order) {
  constexpr std::uint32_t kUnseen = ~std::uint32_t{0};
  std::vector<ProfileEntry> entries;
  std::vector<const Profile::Row*> last_counted;
  const bool is_by_line = granularity == Granularity::lines;
  std::vector<std::uint32_t> known(is_by_line ? stacks.stack_count() : stacks.function_count(), kUnseen);
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> by_key;
  const auto look_up = [&](StackId stack) {
    const std::uint32_t place =
        by_key.try_emplace(entry_key(stacks.frame(stack), granularity), entries.size()).first->second;
    if (place == entries.size()) {
      entries.push_back({stack});
      last_counted.push_back(nullptr);
    }
    return place;
  };
  const auto place_of = [&](StackId stack) {
    std::uint32_t& place = known[is_by_line ? index_of(stack) : index_of(stacks.function(stack))];
    if (place == kUnseen) place = look_up(stack);
    return place;
  };

  for (const Profile::Row& row : profile.rows) {
    const std::uint32_t leaf = place_of(row.stack);
    add_flat(entries[leaf], row);
    StackId at = row.stack;
    do {
      const std::uint32_t place = place_of(at);
      if (std::exchange(last_counted[place], &row) != &row) add_cum(entries[place], row);
      at = stacks.caller(at);
    } while (at != StackId::none);
  }
  sort_entries(entries, stacks, order, in_order);
  return entries;
}

std::vector<ProfileEntry> blamed_entries(const Profile& profile, const StackTable& stacks) {
  Profile blamed{.rows = profile.rows};
  for (Profile::Row& row : blamed.rows) row.stack = frame_to_blame(row.stack, stacks);
  return profile_entries(blamed, stacks, EntryOrder::flat, Granularity::functions);
}

std::vector<TreeNode> profile_tree(const Profile& profile, const StackTable& stacks, Granularity granularity,
                                   double least_share) {
  struct Node {
    TreeNode listed;
    std::vector<std::size_t> children;
  };
  std::vector<Node> nodes(1);
  boost::unordered_flat_map<std::pair<std::size_t, std::uint64_t>, std::size_t> places;
  double magnitude = 0;
  for (const Profile::Row& row : profile.rows) {
    magnitude += std::abs(static_cast<double>(row.value));
    std::size_t at = 0;
    for (const StackId frame :
         row.stack == StackId::none ? std::vector{row.stack} : stacks.outermost_first(row.stack)) {
      const auto [place, is_new] =
          places.try_emplace({at, entry_key(stacks.frame(frame), granularity)}, nodes.size());
      if (is_new) {
        nodes[at].children.push_back(nodes.size());
        nodes.push_back({{{frame}, at == 0 ? 0 : nodes[at].listed.depth + 1}, {}});
      }
      at = place->second;
      add_cum(nodes[at].listed.entry, row);
    }
    add_flat(nodes[at].listed.entry, row);
  }

  std::vector<TreeNode> tree;
  for (std::vector<std::size_t> pending{0}; !pending.empty();) {
    const std::size_t at = pending.back();
    pending.pop_back();
    if (at != 0) tree.push_back(nodes[at].listed);
    std::vector<std::size_t>& children = nodes[at].children;
    std::erase_if(children, [&](std::size_t child) {
      return std::abs(static_cast<double>(nodes[child].listed.entry.cum)) < least_share * magnitude;
    });
    std::ranges::sort(children, {}, [&](std::size_t child) {
      return entry_rank(nodes[child].listed.entry, stacks, EntryOrder::cum);
    });
    if (children.size() == 1) nodes[children.front()].listed.is_only_child = true;
    pending.insert(pending.end(), children.rbegin(), children.rend());
  }
  return tree;
}

}  // namespace longpole
