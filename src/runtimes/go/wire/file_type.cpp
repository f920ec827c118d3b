#include "runtimes/go/wire/file_type.h"

#include <fmt/format.h>

#include "base/text.h"
#include "runtimes/go/wire/header.h"

namespace longpole::go_trace {
namespace {

using namespace std::string_view_literals;

bool is_utf16_trace(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) start.remove_prefix(2);
  if (start.starts_with('\0')) start.remove_prefix(1);
  return start.starts_with("g\0o\0 \0001\0.\0"sv);
}

FileType unreadable(std::string_view how, std::string_view remedy = {}) {
  return {Format::unreadable_trace, fmt::format("a Go execution trace {}", how), remedy};
}

}  // namespace

std::optional<FileType> recognize(Bytes prefix) {
  const std::string_view start = as_text(prefix);
  if (const std::optional<Version> version = parse_header(prefix)) {
    if (*version >= kOldestLegacyVersion) return FileType{Format::trace, "a Go execution trace"};
    return unreadable(fmt::format("in the Go 1.{} format, which longpole does not read", *version),
                      "Build the service with Go 1.11 or later.");
  }
  if (start.size() < kHeaderSize && start.starts_with("go 1."))
    return unreadable("cut off inside its header");
  if (is_utf16_trace(start))
    return unreadable("mangled into UTF-16 text, as PowerShell's > does; it cannot be restored");
  if (start.starts_with(kUtf8Mark) && parse_header(prefix.subspan(kUtf8Mark.size())))
    return unreadable("mangled into UTF-8 text by a shell or an editor; it cannot be restored");
  return std::nullopt;
}

}  // namespace longpole::go_trace
