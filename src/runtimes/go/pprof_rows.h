#pragma once

#include <cstddef>

#include "formats/pprof/profile.h"
#include "model/profile.h"

namespace longpole::go {

// Adds the values of one sample type, each with the number of samples that it rests on.
void add_pprof_rows(const pprof::Profile& profile, std::size_t type, StackTable& stacks,
                    ProfileBuilder& rows);

}  // namespace longpole::go
