#pragma once

#include <span>
#include <string>

#include "base/bytes.h"

namespace longpole::pprof {

// Joins uncompressed profiles of one process, taken one after another, with every field that they have: a
// compiler needs the start lines and the inlining. Each must be one that read_profile() accepts, with the
// first's sample types.
std::string merge_profiles(std::span<const Bytes> profiles);

}  // namespace longpole::pprof
