#pragma once

#include <cstddef>
#include <stdexcept>

#include "base/bytes.h"
#include "formats/pprof/profile.h"

namespace longpole::pprof {

inline constexpr std::size_t kMaxSampleFrames = 16'384;

class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The profile may be sound, but it is larger than we read.
class PastLimit : public Damage {
 public:
  using Damage::Damage;
};

// Reads an uncompressed profile, or a heap profile in text. It needs the whole input, as tables may come in
// any order. Frames that the profile asks to drop are removed. Throws Damage.
Profile read_profile(Bytes bytes);

}  // namespace longpole::pprof
