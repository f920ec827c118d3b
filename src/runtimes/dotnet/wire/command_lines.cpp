#include "runtimes/dotnet/wire/command_lines.h"

#include <algorithm>

#include "base/byte_writer.h"
#include "base/secrets.h"
#include "base/utf16.h"

namespace longpole::nettrace {

std::optional<std::size_t> command_line_offset(const EventType& type) {
  constexpr std::uint32_t kProcessInfo = 1;
  constexpr std::uint32_t kRuntimeInformation = 187;
  // Ten 16-bit numbers, mostly versions, then 32 bits of start-up flags and a byte for the mode.
  constexpr std::size_t kAfterRuntimeVersions = 25;
  if (type.id == kProcessInfo && type.provider == "Microsoft-DotNETCore-EventPipe") return 0;
  if (type.id == kRuntimeInformation && type.provider.starts_with("Microsoft-Windows-DotNETRuntime"))
    return kAfterRuntimeVersions;
  return std::nullopt;
}

std::vector<std::uint8_t> without_arguments(Bytes payload, std::size_t offset) {
  offset = std::min(offset, payload.size());
  ByteCursor cursor(payload.subspan(offset));
  const std::string command_line = read_utf16(cursor);
  ByteWriter safe;
  safe.append(payload.first(offset));
  // An unterminated command line cannot be told from the fields after it, so they are all dropped.
  if (cursor.ok()) {
    write_utf16(safe, longpole::without_arguments(command_line));
    safe.append(cursor.rest());
  }
  return {safe.bytes().begin(), safe.bytes().end()};
}

}  // namespace longpole::nettrace
