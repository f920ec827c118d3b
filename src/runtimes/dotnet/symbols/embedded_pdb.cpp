#include "runtimes/dotnet/symbols/embedded_pdb.h"

#include <zlib.h>

#include <array>

namespace longpole::dotnet {
namespace {

constexpr std::uint32_t kLargestEmbeddedPdb = 128 << 20;
// No deflated data grows by more than this factor.
constexpr std::uint64_t kMostInflation = 1032;

struct PeSection {
  std::array<char, 8> name{};
  std::uint32_t size_in_memory = 0;
  std::uint32_t address = 0;
  std::uint32_t size = 0;
  std::uint32_t offset = 0;
  std::array<std::uint8_t, 16> rest{};
};

struct DebugEntry {
  std::array<std::uint8_t, 12> versions{};
  std::uint32_t type = 0;
  std::uint32_t size = 0;
  std::uint32_t address = 0;
  std::uint32_t offset = 0;
};

Bytes debug_directory_of(Bytes file) {
  constexpr std::size_t kHeaderOffsetAt = 0x3c;
  constexpr std::uint16_t k64Bit = 0x20b;
  constexpr std::size_t kDirectoriesBefore = 6;

  ByteCursor header(file, ByteCursor(file, kHeaderOffsetAt).fixed<std::uint32_t>());
  if (as_text(header.take(4)) != std::string_view("PE\0\0", 4)) return {};
  header.take(2);
  auto sections = header.fixed<std::uint16_t>();
  header.take(12);
  const auto optional_size = header.fixed<std::uint16_t>();
  header.take(2);

  ByteCursor optional(header.take(optional_size));
  optional.take((optional.fixed<std::uint16_t>() == k64Bit ? 110 : 94) + 8 * kDirectoriesBefore);
  const auto [address, size] = optional.fixed<std::array<std::uint32_t, 2>>();
  for (; sections > 0 && header.ok(); --sections) {
    const auto section = header.fixed<PeSection>();
    if (address - section.address < section.size)
      return ByteCursor(file, std::uint64_t{section.offset} + (address - section.address)).take(size);
  }
  return {};
}

std::vector<std::uint8_t> inflated(Bytes packed, std::uint32_t size) {
  if (size > kLargestEmbeddedPdb || size > packed.size() * kMostInflation) return {};
  std::vector<std::uint8_t> bytes(size);
  // NOLINTNEXTLINE(*-const-cast): zlib only reads it.
  z_stream stream{.next_in = const_cast<std::uint8_t*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = bytes.data(),
                  .avail_out = size};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return {};
  if (inflate(&stream, Z_FINISH) != Z_STREAM_END || stream.avail_out != 0) bytes.clear();
  inflateEnd(&stream);
  return bytes;
}

}  // namespace

std::vector<std::uint8_t> embedded_pdb_of(Bytes assembly) {
  constexpr std::uint32_t kEmbeddedPdbEntry = 17;
  for (ByteCursor entries(debug_directory_of(assembly)); !entries.at_end();) {
    const auto entry = entries.fixed<DebugEntry>();
    ByteCursor content(ByteCursor(assembly, entry.offset).take(entry.size));
    if (entry.type != kEmbeddedPdbEntry || as_text(content.take(4)) != "MPDB") continue;
    const auto size = content.fixed<std::uint32_t>();
    return inflated(content.rest(), size);
  }
  return {};
}

}  // namespace longpole::dotnet
