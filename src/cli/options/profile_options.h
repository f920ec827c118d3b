// What the commands that work on a profile share.
#pragma once

#include <string>
#include <vector>

#include "analysis/profile/profile_views.h"
#include "cli/command.h"
#include "queries/profile/profile_query.h"

namespace longpole {

struct ProfileArguments {
  ProfileQuery query;
  ProfileFilter filter;
  std::vector<std::string> app_prefixes;

  [[nodiscard]] bool is_filtered() const { return filter.focus || filter.ignore; }
};

// --type, --endpoint, the filters, and what says which code and which requests are the user's.
void add_profile_options(std::vector<Option>& options, ProfileArguments& arguments);

// Throws Error if the filters leave nothing.
void filter_profile(const ProfileArguments& arguments, const StackTable& stacks, Profile& profile);

}  // namespace longpole
