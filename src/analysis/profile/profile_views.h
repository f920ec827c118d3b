// The ways to look at a profile: filtered, by function or line, and as a tree.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/pattern.h"
#include "model/profile.h"

namespace longpole {

// Each pattern is matched against the names of functions and files.
struct ProfileFilter {
  std::optional<Pattern> focus;   // Keeps the stacks that pass through a match.
  std::optional<Pattern> ignore;  // Drops the stacks that pass through a match.
};

void apply_filter(const ProfileFilter& filter, const StackTable& stacks, Profile& profile);

// A function, or one line of it.
struct ProfileEntry {
  StackId frame{};  // Any stack that ends in it.
  std::int64_t flat = 0;
  std::int64_t cum = 0;  // A recursive call counts once.
  std::int64_t flat_on_cpu = 0;
  std::int64_t cum_on_cpu = 0;
};

enum class EntryOrder : std::uint8_t { flat, cum };
enum class Granularity : std::uint8_t { functions, lines };

// Sorted by absolute value, largest first, and then by name. Only the first `in_order` entries are sorted.
std::vector<ProfileEntry> profile_entries(const Profile& profile, const StackTable& stacks, EntryOrder order,
                                          Granularity granularity, std::size_t in_order = SIZE_MAX);

// Like profile_entries(), but each stack's whole value counts as the `flat` of its blamed frame.
std::vector<ProfileEntry> blamed_entries(const Profile& profile, const StackTable& stacks);

// The sum of the rows' absolute values, which shares are taken of.
double magnitude_of(const Profile& profile);

struct TreeNode {
  ProfileEntry entry;
  std::size_t depth = 0;
  bool is_only_child = false;  // No sibling of it is listed.
};

// Callers before their callees, largest first. Nodes below `least_share` of the total are left out.
std::vector<TreeNode> profile_tree(const Profile& profile, const StackTable& stacks, Granularity granularity,
                                   double least_share);

}  // namespace longpole
