#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/byte_source.h"

namespace longpole {

// Past this size, a file may expand only so many times. Recordings reach about 30, and zeros 1000 in gzip.
inline constexpr std::uint64_t kFreeExpansionBytes = std::uint64_t{128} << 20;
inline constexpr std::uint64_t kMaxExpansion = 500;

struct Decompressed {
  std::unique_ptr<ByteSource> source;
  std::string_view compression;  // Empty if there was none.
};

// Sees through gzip and zstd, known by their content; other bytes pass unchanged. Compressed data that is
// cut or damaged ends there, early. Throws Error, about `name`, if that leaves nothing; so does
// reading past the limit above.
Decompressed decompressed(std::unique_ptr<ByteSource> source, const std::string& name);

}  // namespace longpole
