#pragma once

#include <cstddef>

#include "base/bytes.h"
#include "base/file_descriptor.h"

namespace longpole {

struct Written {
  std::size_t bytes = 0;
  int error = 0;  // The errno that stopped the writing, if anything did.
};

// Writes until all the bytes are written or a write fails.
Written write_all(const FileDescriptor& file, Bytes bytes);

}  // namespace longpole
