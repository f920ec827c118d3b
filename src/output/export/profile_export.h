// A profile in the formats that other tools read.
#pragma once

#include <string>
#include <string_view>

#include "model/profile.h"

namespace longpole {

// Uncompressed. Wall time has its kind in the label `state`.
std::string export_pprof(const Profile& profile, const StackTable& stacks);

// In these two, wall time has its kind as its outermost frame, and values below zero are left out.
std::string export_folded(const Profile& profile, const StackTable& stacks);
std::string export_speedscope(const Profile& profile, const StackTable& stacks, std::string_view source);

}  // namespace longpole
