#pragma once

#include <vector>

#include "formats/pprof/profile.h"
#include "model/memory.h"
#include "model/stacks.h"

namespace longpole::go {

// Go, unless its functions say otherwise.
Runtime runtime_of(const pprof::Profile& profile);

// The stack of each sample, in order. A location without a function is unnamed, with its binary as its file.
std::vector<StackId> intern_profile_stacks(const pprof::Profile& profile, StackTable& stacks);

}  // namespace longpole::go
