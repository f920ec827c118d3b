// Loads pprof profiles. Their tables come last, so they are read whole, up to a limit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/pprof/profile.h"
#include "recording/input.h"

namespace longpole {

// All throw Error.
pprof::Profile read_pprof(Input& input);
// The profile as a protocol buffer with all its fields. read_pprof() must already have accepted it.
std::string read_pprof_bytes(Input& input);

std::vector<std::uint8_t> read_whole_profile(ByteSource& source, const std::string& name);
pprof::Profile parse_profile(Bytes bytes, const std::string& name);

}  // namespace longpole
