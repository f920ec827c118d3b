// Converts a HeapProfile from and to pprof.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/pprof/profile.h"
#include "model/heap_profile.h"
#include "recording/profiles/profile_stacks.h"

namespace longpole {

inline constexpr const char* kWhyProfileIsUnnamed = "the profile was saved without its symbols";

// Throws an Error that names `name` if the profile is not of a heap.
HeapProfile heap_profile_from(const std::string& name, const pprof::Profile& profile,
                              const ProfiledRuntime& runtime, StackTable& stacks);

// Uncompressed. Growth is one more sample type, inuse_growth.
std::string heap_profile_to_pprof(const HeapProfile& profile, const StackTable& stacks);

}  // namespace longpole
