// Tells what an input is from its first bytes, so that a wrong file is refused by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace longpole {

enum class Format : std::uint8_t {
  trace,             // A runtime's trace. Only that runtime can recognise one.
  unreadable_trace,  // A runtime's trace that is too old, or mangled.
  empty,
  pprof,

  watch_log,
  heap_graph,  // A runtime's, which only that runtime can recognise.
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

// Recognising an input takes this many bytes, where the input has them.
inline constexpr std::size_t kRecognizedPrefix = 512;

// Whether more of the input could yet show it to be a watch log, whose first line may be long, cut or
// foreign, or a log that ends in a dump of goroutines.
bool may_be_log(Bytes prefix);

struct FileType {
  Format format = Format::unknown;
  std::string description;  // Completes "FILE is …", quoting the input where it is text.
  std::string_view remedy;  // What to do with such an input; empty if the only remedy is to get another.
};

// Identifies an input that no runtime has recognised as its trace.
FileType file_type_of(Bytes prefix);

}  // namespace longpole
