#pragma once

#include <cstddef>
#include <stdexcept>

#include "base/bytes.h"
#include "formats/pprof/profile.h"
#include "formats/pprof/translated_text.h"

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

// Nothing if it is not a profile in one of the text forms that read_profile() takes. Throws Damage.
std::optional<TranslatedText> translate_text(std::string_view text);

}  // namespace longpole::pprof
