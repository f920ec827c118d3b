// The profiles that can be made of a trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/path.h"

namespace longpole {

enum class ProfileType : std::uint8_t {
  cpu,
  wall,
  sync,
  net,
  syscall,
  sched,
  critical_path,
  alloc_space,
  gc_triggers
};

// As --type spells it.
std::string_view name_of(ProfileType type);
std::optional<ProfileType> profile_type_named(std::string_view name);
std::string_view unit_of(ProfileType type);

// Whether time of this kind belongs in a profile of this type.
bool counts_in(ProfileType type, Kind kind);

}  // namespace longpole
