// A profile can ask its readers to hide frames, such as those of the allocator, by two regular expressions.
#pragma once

#include <string>

#include "formats/pprof/profile.h"

namespace longpole::pprof {

// As pprof does: cuts each stack at the outermost function whose whole name matches `drop` and not `keep`, so
// that its caller gets the values. Matches at the very root of a stack stay, or nothing would be left.
void prune(const std::string& drop, const std::string& keep, Profile& profile);

}  // namespace longpole::pprof
