#pragma once

#include <functional>
#include <vector>

#include "formats/pprof/profile.h"
#include "model/memory.h"
#include "model/runtime_traits.h"
#include "model/stacks.h"

namespace longpole {

using GuessOwner = std::function<Owner(std::string_view function, std::string_view file)>;

// A pprof file does not say which runtime it is from, so the caller must.
struct ProfiledRuntime {
  const RuntimeTraits& traits;
  GuessOwner guess_owner;
};

// The stack of each sample, in order. A location without a function is unnamed, with its binary as its file.
std::vector<StackId> intern_profile_stacks(const pprof::Profile& profile, const GuessOwner& guess_owner,
                                           StackTable& stacks);

}  // namespace longpole
