// The 16 bytes that start a Go trace: "go 1.NN trace", padded with zeros.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace longpole::go_trace {

// The NN of the header. It names the format, not the compiler: Go 1.24 writes 23.
using Version = unsigned;

inline constexpr std::size_t kHeaderSize = 16;
inline constexpr Version kOldestLegacyVersion = 11;
inline constexpr Version kOldestVersion = 22;  // Of the format with generations.
inline constexpr Version kNewestVersion = 26;

inline std::optional<Version> parse_header(Bytes start) {
  constexpr std::string_view kLead = "go 1.";
  if (start.size() < kHeaderSize) return std::nullopt;
  const std::string_view header = as_text(start.first(kHeaderSize));
  if (!header.starts_with(kLead)) return std::nullopt;
  Version version = 0;
  const auto [after, error] = std::from_chars(header.begin() + kLead.size(), header.end(), version);
  if (error != std::errc{} || !std::string_view(after, header.end()).starts_with({" trace\0", 7})) {
    return std::nullopt;
  }
  return version;
}

inline bool is_legacy(Bytes start) {
  return parse_header(start).value_or(kOldestVersion) < kOldestVersion;
}

}  // namespace longpole::go_trace
