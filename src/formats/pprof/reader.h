#pragma once

#include <functional>

#include "base/bytes.h"
#include "formats/pprof/census.h"
#include "formats/pprof/limits.h"
#include "formats/pprof/profile.h"
#include "formats/pprof/translated_text.h"

namespace longpole::pprof {

// Reads an uncompressed profile, or a heap profile in text. It needs the whole input, as tables may come in
// any order. Frames that the profile asks to drop are removed. Throws Damage. `approve` is called before the
// tables are allocated, and may throw too.
Profile read_profile(Bytes bytes, const std::function<void(const Census&)>& approve = {});

// Nothing if it is not a profile in one of the text forms that read_profile() takes. Throws Damage.
std::optional<TranslatedText> translate_text(std::string_view text);

}  // namespace longpole::pprof
