// Picks how to compare two sources: by their requests if they have any, else by a profile.
#pragma once

#include <optional>

#include "analysis/compare/changes.h"
#include "analysis/profile/profile_views.h"
#include "queries/profile/profile_query.h"

namespace longpole {

struct DiffQuery {
  ProfileQuery profile;
  ProfileFilter filter;
  std::optional<double> limit;

  [[nodiscard]] bool wants_profiles() const { return !profile.type.empty() || filter.focus || filter.ignore; }
};

// Throws Error if the two sources are not comparable.
Changes compare_sources(const Recordings& before, const Recordings& after, const DiffQuery& query,
                        StackTable& stacks, Warnings& warnings);

}  // namespace longpole
