#include "runtimes/go/live/process_version.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/bytes.h"
#include "host/binary_file.h"

namespace longpole::go {
namespace {

using namespace std::string_view_literals;

// Before Go 1.18, the build record has only the address of a string's header.
std::string go_string_at(const BinaryFile& binary, const std::vector<Elf64_Phdr>& segments,
                         std::uint64_t address) {
  constexpr std::uint64_t kLongestVersion = 100;
  const auto bytes_at = [&](std::uint64_t start, std::size_t size) {
    const auto holder = std::ranges::find_if(
        segments, [&](const Elf64_Phdr& segment) { return start - segment.p_vaddr < segment.p_filesz; });
    return holder == segments.end() ? "" : binary.read(holder->p_offset + start - holder->p_vaddr, size);
  };
  const std::string header = bytes_at(address, 2 * sizeof(std::uint64_t));
  ByteCursor cursor(as_bytes(header));
  const auto text = cursor.fixed<std::uint64_t>();
  return bytes_at(text, std::min(cursor.fixed<std::uint64_t>(), kLongestVersion));
}

}  // namespace

// Go's linker puts a build record first in the data segment, where stripping leaves it.
std::optional<std::string> process_version(const Process& process) {
  const BinaryFile binary(process.path("exe"));
  const auto header = binary.read_record<Elf64_Ehdr>(0);
  if (!as_text(header.e_ident).starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
    return std::nullopt;

  std::vector<Elf64_Phdr> segments;
  for (std::uint64_t at = 0; at < std::min<std::uint64_t>(header.e_phnum, 64); ++at) {
    const auto segment = binary.read_record<Elf64_Phdr>(header.e_phoff + at * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_LOAD) segments.push_back(segment);
  }
  for (const Elf64_Phdr& segment : segments) {
    if ((segment.p_flags & PF_W) == 0) continue;
    const auto record = binary.after("\xff Go buildinf:"sv, segment.p_offset,
                                     std::min<std::uint64_t>(segment.p_filesz, 32 << 20));
    if (!record) continue;
    ByteCursor cursor(as_bytes(*record));
    cursor.byte();                                    // The size of a pointer.
    const bool is_inline = (cursor.byte() & 2) != 0;  // From Go 1.18.
    const auto address = cursor.fixed<std::uint64_t>();
    cursor.take(8);  // The address of the list of modules.
    const std::string text = is_inline ? std::string(as_text(cursor.take(cursor.varint())))
                                       : go_string_at(binary, segments, address);
    // "go1.22.3 X:boringcrypto", or "devel go1.24-3f9a1c Tue Oct 1".
    const std::string version = text.substr(text.starts_with("devel ") ? 6 : 0);
    return version.starts_with("go") ? version.substr(2, version.find(' ') - 2) : "";
  }
  return std::nullopt;
}

}  // namespace longpole::go
