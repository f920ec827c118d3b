#include "formats/file_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "formats/pprof/goroutine_text.h"
#include "formats/pprof/heap_text.h"
#include "formats/watch_log/reader.h"

namespace longpole {
namespace {

using namespace std::string_view_literals;

// How far to look for a watch log: past a first line that is well over the limit, and some way into the next.
constexpr std::size_t kLongestFirstLine = 4 * watch_log::Reader::kMaxLineSize;
constexpr std::size_t kLongestLogBeforeDump = std::size_t{4} << 20;
constexpr std::size_t kSearchedAfterFirstLine = std::size_t{64} << 10;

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
  start = without_utf8_mark(start);
  start.remove_prefix(std::min(start.find_first_not_of(kBlanks), start.size()));
  return start;
}

// Frames with semicolons between them, and then a count, unless that comes after `start`.
bool is_folded_stack(std::string_view start) {
  const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (!contains(line, ";") || contains(line, "; ") || contains(line, "\x1b")) return false;
  if (line.size() == start.size() && std::ranges::count(line, ';') >= 3) return true;
  const std::size_t before_count = line.find_last_not_of("0123456789");
  return before_count + 1 < line.size() && line[before_count] == ' ';
}

// What Go's other profile pages give with debug=1 or debug=2.
bool is_text_profile(std::string_view start) {
  const std::string_view line = start.substr(0, start.find('\n'));
  return contains(line, " profile: total ") || line.starts_with("--- mutex:") ||
         line.starts_with("--- contention:");
}

Format recognize_json(std::string_view start) {
  if (contains(start, "www.speedscope.app")) return Format::speedscope;
  if (contains(start, R"("traceEvents")")) return Format::chrome_trace;
  if (!start.starts_with(R"({"schema_version":)")) return Format::json;
  return contains(start, R"("type":"summary","target":)") ? Format::snapshot_summary : Format::json_answer;
}

std::size_t watch_log_search_size(std::string_view text) {
  return std::min(text.find('\n'), kLongestFirstLine) + kSearchedAfterFirstLine;
}

bool is_watch_log(std::string_view text) {
  return watch_log::has_log_lines(text.substr(0, watch_log_search_size(text)));
}

Format recognize_text(std::string_view words, std::string_view whole_prefix) {
  // The reader of profiles takes these forms too.
  if (pprof::is_heap_text(words) || pprof::is_goroutine_text(whole_prefix)) return Format::pprof;
  if (is_text_profile(words)) return Format::text_profile;
  if (words.starts_with('<'))
    return contains(words, "<title>longpole report") ? Format::report_page : Format::html;
  if (is_watch_log(whole_prefix)) return Format::watch_log;
  if (words.starts_with('{')) return recognize_json(words);
  if (is_folded_stack(words)) return Format::folded_stacks;
  return words.starts_with('[') ? Format::json : Format::text;
}

Format recognize(Bytes prefix) {
  const std::string_view start = as_text(prefix.first(std::min(prefix.size(), kRecognizedPrefix)));
  if (start.empty()) return Format::empty;

  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return Format::zip;
  if (start.find("ustar", 257) == 257) return Format::tar;
  if (!other_compressor(start).empty()) return Format::other_compression;
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return Format::utf16_text;
  if (start.starts_with("SQLite format 3\0"sv)) return Format::sqlite;
  if (is_text(start)) return recognize_text(first_words(start), as_text(prefix));
  // Truncating a log under its writer leaves zeros in front.
  if (start.starts_with('\0') && is_watch_log(as_text(prefix))) return Format::watch_log;
  return is_pprof(prefix) ? Format::pprof : Format::unknown;
}

std::string_view remedy_for(Format format) {
  switch (format) {
    case Format::tar: return "Unpack it, with `tar xf FILE`, and give the file or folder that comes out.";
    case Format::zip: return "Unpack it, with `unzip FILE`, and give the file or folder that comes out.";
    case Format::other_compression: return "Unpack it with that program, and give the file that comes out.";
    case Format::utf16_text: return "If it is a watch log: iconv -f UTF-16 -t UTF-8 FILE | longpole memory -";

    case Format::text_profile:
      return "Fetch it again without ?debug= in its URL, and give that to `longpole profile`.";
    case Format::speedscope:
    case Format::chrome_trace:
      return "Give the recording that it was made from. dotnet-trace leaves that beside it, as a .nettrace "
             "file.";
    case Format::folded_stacks:
    case Format::sqlite:
    case Format::report_page:
    case Format::json_answer: return "Give the trace, profile or watch log that it was made from.";
    case Format::snapshot_summary:
      return "Give the snapshot beside it, whose name ends in .trace or .nettrace, or their folder.";
    default: return {};
  }
}

std::string describe(Format format, Bytes prefix) {
  const auto quoting = [prefix](std::string_view what) {
    std::string words(first_words(as_text(prefix)).substr(0, 120));
    std::ranges::replace_if(
        words, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    words.erase(words.find_last_not_of(' ') + 1);
    constexpr std::size_t kLimit = watch_log::Reader::kMaxLineSize;
    const bool has_long_line = std::min(as_text(prefix).find('\n'), prefix.size()) > kLimit;
    return fmt::format(
        "{}, not a recording{}; it starts: {}", what,
        has_long_line
            ? fmt::format(", and its first line is over {} MiB, the limit in a watch log", kLimit >> 20)
            : "",
        words);
  };
  switch (format) {
    case Format::empty: return "empty";
    case Format::pprof:
      return "a pprof profile, not an execution trace: a profile has totals but no requests";
    case Format::watch_log: return "a watch log, which `longpole memory` reads, not an execution trace";
    case Format::speedscope:
      return "speedscope JSON, an export for that viewer, which longpole does not read";
    case Format::chrome_trace:
      return "Chromium trace JSON, an export for Perfetto or Chrome, which longpole does not read";
    case Format::folded_stacks:
      return "a list of folded stacks, an export for flame graph tools, which longpole does not read";
    case Format::sqlite:
      return "an SQLite database, such as an export for sqlite3, which longpole does not read";
    case Format::report_page: return "a page from `longpole report`, for a browser";
    case Format::snapshot_summary: return "the JSON summary of a snapshot, not the snapshot";
    case Format::json_answer: return "JSON that longpole printed, not a recording";
    case Format::text_profile:
      return "a Go profile as text, a form that longpole reads only for the heap and goroutines";
    case Format::html: return quoting("an HTML or XML page");
    case Format::json: return quoting("a JSON document");
    case Format::tar: return "a tar archive";
    case Format::zip: return "a zip archive";
    case Format::other_compression:
      return fmt::format("compressed with {}, and longpole reads only gzip and zstd",
                         other_compressor(as_text(prefix)));
    case Format::utf16_text: return "text in UTF-16, as PowerShell's > writes it";
    case Format::text: return quoting("plain text");
    case Format::trace:
    case Format::heap_graph:
    case Format::unreadable_trace:
    case Format::unknown: break;
  }
  return fmt::format("not a recording that longpole knows; it starts with the bytes {:02x}",
                     fmt::join(prefix.first(std::min<std::size_t>(prefix.size(), 8)), " "));
}

}  // namespace

bool may_be_log(Bytes prefix) {
  const Format format = recognize(prefix);
  const bool is_open = format == Format::text || format == Format::json || format == Format::json_answer ||
                       (format == Format::unknown && prefix[0] == 0);
  return is_open && prefix.size() < std::max(watch_log_search_size(as_text(prefix)),
                                             format == Format::text ? kLongestLogBeforeDump : 0);
}

FileType file_type_of(Bytes prefix) {
  const Format format = recognize(prefix);
  return {format, describe(format, prefix), remedy_for(format)};
}

}  // namespace longpole
