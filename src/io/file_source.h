#pragma once

#include <memory>
#include <string>

#include "base/stop_flag.h"
#include "io/byte_source.h"

namespace longpole {

// A file, or standard input for "-". Throws Error.
std::unique_ptr<ByteSource> open_file(const std::string& path, const StopFlag& stop = kNeverStop);

}  // namespace longpole
