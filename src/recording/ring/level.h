// How much is being recorded.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/id.h"

namespace longpole {

enum class Level : std::uint8_t {
  light,
  waits,  // .NET only: the full level without its stack samples, which pause the process.
  full
};

inline std::string_view name_of(Level level) {
  constexpr std::array kNames{"light", "waits", "full"};
  return kNames.at(index_of(level));
}

}  // namespace longpole
