#pragma once

#include <cstddef>
#include <span>

#include "formats/pprof/profile.h"
#include "model/profile.h"
#include "model/runtime_traits.h"

namespace longpole {

// The values of one sample type, each with the number of samples that it rests on. Times are in nanoseconds
// and sizes in bytes, whatever the file's unit. `sample_stacks` is from intern_profile_stacks().
Profile profile_of_type(const pprof::Profile& profile, std::size_t type,
                        std::span<const StackId> sample_stacks, const RuntimeTraits& runtime);

}  // namespace longpole
