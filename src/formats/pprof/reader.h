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

// Takes the whole of an uncompressed profile, as its tables may come in any order, or of a heap profile in
// text. The frames that it asks to have dropped are gone from the result. Throws Damage.
Profile read_profile(Bytes bytes);

}  // namespace longpole::pprof
