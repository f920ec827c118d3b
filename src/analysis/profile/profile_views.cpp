#include "analysis/profile/profile_views.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdlib>
#include <deque>
#include <functional>
#include <span>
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

struct MergedCall {
  ProfileEntry entry;
  std::uint32_t parent = 0;
  std::uint32_t last_child = 0;
  std::uint32_t earlier_sibling = 0;
};

// A profile's stacks, merged by function or by line. The first is the root, and each comes after its parent.
std::deque<MergedCall> merge_calls(const Profile& profile, const StackTable& stacks,
                                   Granularity granularity) {
  std::deque<MergedCall> nodes(1);
  boost::unordered_flat_map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> places;
  const auto child_of = [&](std::uint32_t parent, StackId frame) {
    const auto [place, is_new] =
        places.try_emplace({parent, entry_key(stacks.frame(frame), granularity)}, nodes.size());
    if (is_new) nodes.push_back({{frame}, parent, 0, std::exchange(nodes[parent].last_child, place->second)});
    return place->second;
  };
  // Stacks share their outer frames, and each of those is looked up once.
  std::vector<std::uint32_t> node_of(stacks.stack_count());
  std::vector<StackId> unseen;
  for (const Profile::Row& row : profile.rows) {
    StackId known = row.stack;
    for (; known != StackId::none && node_of[index_of(known)] == 0; known = stacks.caller(known))
      unseen.push_back(known);
    std::uint32_t at = row.stack == StackId::none ? child_of(0, row.stack) : node_of[index_of(known)];
    for (; !unseen.empty(); unseen.pop_back())
      at = node_of[index_of(unseen.back())] = child_of(at, unseen.back());
    add_flat(nodes[at].entry, row);
    add_cum(nodes[at].entry, row);
  }
  for (std::size_t index = nodes.size() - 1; index > 0; --index) {
    const ProfileEntry& own = nodes[index].entry;
    ProfileEntry& above = nodes[nodes[index].parent].entry;
    above.cum = bounded_sum(above.cum, own.cum);
    above.cum_on_cpu = bounded_sum(above.cum_on_cpu, own.cum_on_cpu);
  }
  return nodes;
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
  const std::deque<MergedCall> nodes = merge_calls(profile, stacks, granularity);
  const double least = least_share * magnitude_of(profile);
  struct Pending {
    std::uint32_t node = 0;
    std::uint32_t level = 0;  // The root's is 0.
    bool is_only_child = false;
  };
  std::vector<TreeNode> tree;
  if (least_share == 0) tree.reserve(nodes.size());
  for (std::vector<Pending> pending(1); !pending.empty();) {
    const Pending at = pending.back();
    pending.pop_back();
    if (at.level > 0) tree.push_back({nodes[at.node].entry, at.level - 1, at.is_only_child});
    const std::size_t others = pending.size();
    for (std::uint32_t child = nodes[at.node].last_child; child != 0; child = nodes[child].earlier_sibling) {
      if (std::abs(static_cast<double>(nodes[child].entry.cum)) >= least)
        pending.push_back({child, at.level + 1});
    }
    const std::span children = std::span(pending).subspan(others);
    std::ranges::sort(children, std::greater{}, [&](const Pending& child) {
      return std::pair(entry_rank(nodes[child.node].entry, stacks, EntryOrder::cum), child.node);
    });
    if (children.size() == 1) children.front().is_only_child = true;
  }
  return tree;
}

double magnitude_of(const Profile& profile) {
  double magnitude = 0;
  for (const Profile::Row& row : profile.rows) magnitude += std::abs(static_cast<double>(row.value));
  return magnitude;
}

}  // namespace longpole
