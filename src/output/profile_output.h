// What `profile` prints.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/profile/profile_views.h"
#include "base/warnings.h"
#include "output/text/text_style.h"

namespace longpole {

struct ProfileView {
  std::string source;
  std::optional<std::string> endpoint;
  std::optional<std::uint64_t> requests;
  std::vector<std::string> types;
  std::string if_empty;  // The advice to print if the profile is empty.
  std::optional<std::int64_t> unfiltered_total;
  std::optional<std::size_t> top;
  EntryOrder order = EntryOrder::flat;
  Granularity granularity = Granularity::functions;
  bool as_tree = false;
};

// A tree leaves out calls with a smaller share of the total.
inline constexpr double kLeastTreeShare = 0.01;

std::string profile_text(const Profile& profile, const StackTable& stacks, const ProfileView& view,
                         TextStyle style);
std::string profile_json(const Profile& profile, const StackTable& stacks, const ProfileView& view,
                         const Warnings& warnings);

}  // namespace longpole
