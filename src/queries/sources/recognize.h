// Tells what an input is from its first bytes, so that a wrong file is refused by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace longpole {

enum class Format : std::uint8_t {
  go_trace,          // Legacy ones too.
  retired_go_trace,  // From before Go 1.11.
  utf16_go_trace,
  reencoded_go_trace,
  cut_header,
  empty,
  pprof,
  nettrace,
  netperf,
  watch_log,
  text_profile,
  speedscope,
  chrome_trace,
  folded_stacks,
  sqlite,
  report_page,
  snapshot_summary,
  json_answer,  // What --json prints.
  html,
  json,
  tar,
  zip,
  other_compression,
  utf16_text,
  text,
  unknown
};

// recognize() needs this many bytes, where the input has them.
inline constexpr std::size_t kRecognizedPrefix = 512;

Format recognize(Bytes prefix);

// Whether more of the input could yet show it to be a watch log, whose first line may be long, cut or
// foreign.
bool may_be_watch_log(Bytes prefix);

// What to do with such an input; empty if the answer is to get another.
std::string_view remedy_for(Format format);

// Completes "FILE is …", quoting the input where it is text.
std::string describe(Format format, Bytes prefix);

}  // namespace longpole
