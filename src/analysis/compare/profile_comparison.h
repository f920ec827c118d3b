// Says which functions changed between two profiles of one type.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/compare/changes.h"
#include "base/warnings.h"
#include "model/profile.h"

namespace longpole {

struct ComparedProfile {
  Profile profile;
  // How many were served meanwhile, if the profile grows with traffic.
  std::optional<std::uint64_t> requests;
};

// `limit` is the share by which the total may grow.
ProfileChanges compare_profiles(const ComparedProfile& before, const ComparedProfile& after,
                                std::optional<double> limit, const StackTable& stacks, Warnings& warnings);

}  // namespace longpole
