// A profile in the formats that other tools read.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "model/profile.h"

namespace longpole {

// The result is uncompressed. In a wall-time profile, the label `state` holds the kind of time.
std::string export_pprof(const Profile& profile, const StackTable& stacks);

// In these two formats, the kind of wall time is the outermost frame, and negative values are left out.
void export_folded(const Profile& profile, const StackTable& stacks,
                   const std::function<void(Bytes)>& output);
void export_speedscope(const Profile& profile, const StackTable& stacks, std::string_view source,
                       const std::function<void(Bytes)>& output);

}  // namespace longpole
