#pragma once

#include <memory>

#include "base/warnings.h"
#include "sources/byte_source.h"

namespace longpole {

struct Decompressed {
  std::unique_ptr<ByteSource> source;
  std::string_view compression;  // Empty if there was none.
};

// Sees through gzip and zstd, known by their content; other bytes pass unchanged. Compressed data that is
// cut or damaged ends there, with a warning.
Decompressed decompressed(std::unique_ptr<ByteSource> source, Warnings& warnings);

}  // namespace longpole
