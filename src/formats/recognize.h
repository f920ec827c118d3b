// Tells what an input is from its first bytes, so that a wrong file is refused by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/bytes.h"

namespace longpole {

enum class Format : std::uint8_t {
  go_trace,
  legacy_go_trace,
  utf16_go_trace,
  reencoded_go_trace,
  cut_header,
  empty,
  pprof,
  nettrace,
  netperf,
  watch_log,
  html,
  json,
  archive,
  text,
  unknown
};

// recognize() looks at this many bytes, where the input has them.
inline constexpr std::size_t kRecognizedPrefix = 512;

Format recognize(Bytes prefix);

// Completes "FILE is …", quoting the input where it is text.
std::string describe(Format format, Bytes prefix);

}  // namespace longpole
