#include "model/profile_type.h"

#include <algorithm>
#include <array>

#include "model/profile.h"

namespace longpole {
namespace {

constexpr auto kProfileTypeNames = std::to_array<std::string_view>(
    {"cpu", "wall", "sync", "net", "syscall", "sched", "critical-path", "alloc_space", "gc-triggers"});

}  // namespace

std::string_view name_of(ProfileType type) {
  return kProfileTypeNames.at(index_of(type));
}

std::optional<ProfileType> profile_type_named(std::string_view name) {
  const auto found = std::ranges::find(kProfileTypeNames, name);
  if (found == kProfileTypeNames.end()) return std::nullopt;
  return id_at<ProfileType>(found - kProfileTypeNames.begin());
}

std::string_view unit_of(ProfileType type) {
  if (type == ProfileType::gc_triggers) return kCount;
  return type == ProfileType::alloc_space ? kBytes : kNanoseconds;
}

bool counts_in(ProfileType type, Kind kind) {
  return type == ProfileType::wall || type == ProfileType::critical_path ||
         traits_of(kind).profile == name_of(type);
}

}  // namespace longpole
