#pragma once

#include <optional>

#include "base/bytes.h"
#include "formats/file_format.h"

namespace longpole::go_trace {

// Nothing if these first bytes are not those of a Go trace, even a mangled one.
std::optional<FileType> recognize(Bytes prefix);

}  // namespace longpole::go_trace
