#include "formats/recognize.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "formats/go_trace/header.h"
#include "formats/nettrace/framer.h"
#include "formats/watch_log/reader.h"

namespace longpole {
namespace {

using namespace std::string_view_literals;

bool is_utf16_trace(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) start.remove_prefix(2);
  if (start.starts_with('\0')) start.remove_prefix(1);
  return start.starts_with("g\0o\0 \0001\0.\0"sv);
}

std::string_view other_compressor(std::string_view start) {
  if (start.starts_with("\3757zXZ\0"sv)) return "xz";
  if (start.starts_with("BZh") && start.find("1AY&SY") == 4) return "bzip2";
  if (start.starts_with("\x04\x22\x4d\x18")) return "lz4";
  if (start.starts_with("7z\xbc\xaf")) return "7z";
  return {};
}

// A profile is a protocol buffer without a magic number: accept a run of its known top-level fields.
bool is_pprof(Bytes prefix) {
  ByteCursor cursor(prefix);
  int fields = 0;
  while (!cursor.at_end() && fields < 4) {
    const std::uint64_t tag = cursor.varint();
    const std::uint64_t field = tag >> 3;
    const bool is_message = (field >= 1 && field <= 6) || field == 11;
    if (field < 1 || field > 15 || (tag & 7) != (is_message ? 2 : 0)) return false;
    const std::uint64_t value = cursor.varint();
    if (is_message) cursor.take(value);
    if (cursor.ok()) ++fields;
  }
  return fields >= 3;
}

bool is_text(std::string_view start) {
  return std::ranges::all_of(start, [](unsigned char byte) {
    return byte >= 0x20 || byte == '\n' || byte == '\r' || byte == '\t' || byte == 0x1b;
  });
}

std::string_view first_words(std::string_view start) {
  if (start.starts_with(kUtf8Mark)) start.remove_prefix(kUtf8Mark.size());
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  return start;
}

}  // namespace

Format recognize(Bytes prefix) {
  const std::string_view start = as_text(prefix.first(std::min(prefix.size(), kRecognizedPrefix)));
  if (start.empty()) return Format::empty;
  if (const auto version = go_trace::parse_header(prefix)) {
    return *version < go_trace::kOldestLegacyVersion ? Format::retired_go_trace : Format::go_trace;
  }
  if (start.size() < go_trace::kHeaderSize && start.starts_with("go 1.")) return Format::cut_header;
  if (is_utf16_trace(start)) return Format::utf16_go_trace;
  if (start.starts_with(kUtf8Mark) && go_trace::parse_header(prefix.subspan(kUtf8Mark.size()))) {
    return Format::reencoded_go_trace;
  }
  if (start.starts_with(nettrace::kMagic)) return Format::nettrace;
  if (contains(start.substr(0, 32), nettrace::kSerializer)) return Format::netperf;
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return Format::zip;
  if (start.find("ustar", 257) == 257) return Format::tar;
  if (!other_compressor(start).empty()) return Format::other_compression;
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return Format::utf16_text;
  if (is_text(start)) {
    const std::string_view words = first_words(start);
    // Go's heap page with debug=1. The reader of profiles takes this form too.
    if (words.starts_with("heap profile:")) return Format::pprof;
    if (words.starts_with('<')) return Format::html;
    if (words.starts_with('{') && watch_log::starts_log(words)) return Format::watch_log;
    return words.starts_with('{') || words.starts_with('[') ? Format::json : Format::text;
  }
  return is_pprof(prefix) ? Format::pprof : Format::unknown;
}

std::string_view remedy_for(Format format) {
  switch (format) {
    case Format::tar: return "Unpack it, with `tar xf FILE`, and give the file or folder that comes out.";
    case Format::zip: return "Unpack it, with `unzip FILE`, and give the file or folder that comes out.";
    case Format::other_compression: return "Unpack it with that program, and give the file that comes out.";
    case Format::utf16_text: return "If it is a watch log: iconv -f UTF-16 -t UTF-8 FILE | longpole memory -";
    case Format::netperf: return "Record it again, from .NET Core 3 or later.";
    case Format::retired_go_trace: return "Build the service with Go 1.11 or later.";
    default: return {};
  }
}

std::string describe(Format format, Bytes prefix) {
  const auto quoting = [prefix](std::string_view what) {
    std::string words(first_words(as_text(prefix)).substr(0, 120));
    std::ranges::replace_if(
        words, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    words.erase(words.find_last_not_of(' ') + 1);
    return fmt::format("{}, not a Go execution trace; it starts: {}", what, words);
  };
  switch (format) {
    case Format::go_trace: return "a Go execution trace";
    case Format::retired_go_trace:
      return fmt::format("a Go execution trace in the Go 1.{} format, which longpole does not read",
                         go_trace::parse_header(prefix).value_or(0));
    case Format::utf16_go_trace:
      return "a Go execution trace mangled into UTF-16 text, as PowerShell's > does; it cannot be restored";
    case Format::reencoded_go_trace:
      return "a Go execution trace mangled into UTF-8 text by a shell or an editor; it cannot be restored";
    case Format::cut_header: return "a Go execution trace cut off inside its header";
    case Format::empty: return "empty";
    case Format::pprof:
      return "a pprof profile, not an execution trace: a profile has totals but no requests";
    case Format::nettrace: return "a .NET trace, which this command does not read";
    case Format::netperf:
      return "a .NET trace in the netperf format of .NET Core 2, which longpole does not read";
    case Format::watch_log: return "a watch log, which only the memory command reads";
    case Format::html: return quoting("an HTML or XML page");
    case Format::json: return quoting("a JSON document");
    case Format::tar: return "a tar archive";
    case Format::zip: return "a zip archive";
    case Format::other_compression:
      return fmt::format("compressed with {}, and longpole reads only gzip and zstd",
                         other_compressor(as_text(prefix)));
    case Format::utf16_text: return "text in UTF-16, as PowerShell's > writes it";
    case Format::text: return quoting("plain text");
    case Format::unknown: break;
  }
  return fmt::format("not a Go execution trace; it starts with the bytes {:02x}",
                     fmt::join(prefix.first(std::min<std::size_t>(prefix.size(), 8)), " "));
}

}  // namespace longpole
