// Reads a whole input into memory, for formats whose tables come last.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

namespace longpole {

// Past `limit` bytes, throws an Error that names the input and its `kind`, such as "a pprof profile".
template <class Source>
std::vector<std::uint8_t> read_to_end(Source& source, std::size_t limit, std::string_view name,
                                      std::string_view kind) {
  std::vector<std::uint8_t> bytes;
  // Pages cost nothing until they are written.
  bytes.reserve(std::min<std::size_t>(limit, 4 << 20));
  for (Bytes chunk = source.next(); !chunk.empty(); chunk = source.next()) {
    if (bytes.size() + chunk.size() > limit) {
      throw Error(fmt::format("{} expands past {} MiB, the limit for {}", name, limit >> 20, kind),
                  "Record a shorter one.");
    }
    bytes.reserve(std::min(std::bit_ceil(bytes.size() + chunk.size()), limit));
    bytes.insert(bytes.end(), chunk.begin(), chunk.end());
  }
  return bytes;
}

}  // namespace longpole
