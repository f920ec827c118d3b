#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/byte_source.h"

namespace longpole {

// A guard against decompression bombs: past the first size, a file may expand only by the second factor.
// Recordings reach about 30, and zeros 1000 in gzip.
inline constexpr std::uint64_t kFreeExpansionBytes = std::uint64_t{128} << 20;
inline constexpr std::uint64_t kMaxExpansion = 500;

struct Decompressed {
  std::unique_ptr<ByteSource> source;
  std::string_view compression;  // Empty if there was none.
};

// Decompresses gzip and zstd, recognised by their content; other bytes pass unchanged. Compressed data that
// is cut or damaged ends early at that point. Throws an Error that names `name` if that leaves nothing, or if
// reading passes the limit above.
Decompressed decompressed(std::unique_ptr<ByteSource> source, const std::string& name);

}  // namespace longpole
