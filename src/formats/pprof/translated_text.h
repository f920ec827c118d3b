#pragma once

#include <string>

namespace longpole::pprof {

// A profile that came as text, turned into a protocol buffer.
struct TranslatedText {
  std::string profile;
  bool is_cut = false;
  bool has_shortened_stacks = false;  // Outer frames past kMaxDumpedFrames were left out.
};

}  // namespace longpole::pprof
