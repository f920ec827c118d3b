#pragma once

#include <stdexcept>

#include "base/bytes.h"
#include "formats/pprof/profile.h"

namespace longpole::pprof {

class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Takes the whole of an uncompressed profile, as its tables may come in any order. Throws Damage.
Profile read_profile(Bytes bytes);

}  // namespace longpole::pprof
