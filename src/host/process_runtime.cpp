#include "host/process_runtime.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "base/bytes.h"
#include "base/file_descriptor.h"

namespace longpole {
namespace {

using namespace std::string_view_literals;

class Binary {
 public:
  explicit Binary(const std::string& path) {
    // A process can put anything at a path under its root, and opening a device or a pipe has effects.
    struct stat status {};
    if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      file_ = FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    }
  }

  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(::pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
    return bytes;
  }

  template <class Record>
  [[nodiscard]] Record read_record(std::uint64_t offset) const {
    const std::string bytes = read(offset, sizeof(Record));
    return ByteCursor(as_bytes(bytes)).fixed<Record>();
  }

  // The bytes that follow `mark` in the first `limit` bytes from `offset`.
  [[nodiscard]] std::optional<std::string> after(std::string_view mark, std::uint64_t offset,
                                                 std::uint64_t limit) const {
    constexpr std::size_t kStep = 64 << 10;
    for (std::uint64_t done = 0; done < limit; done += kStep) {
      const std::string bytes = read(offset + done, kStep + mark.size());
      if (const std::size_t at = bytes.find(mark); at != std::string::npos) {
        return read(offset + done + at + mark.size(), 128);
      }
      if (bytes.size() < kStep) break;
    }
    return std::nullopt;
  }

 private:
  FileDescriptor file_;
};

// The runtime's binary is stamped "8.0.1525.16413": the third number is the patch, then a two-digit year.
std::string stamped_dotnet_version(const std::string& path) {
  const std::string stamp = Binary(path).after("@(#)Version ", 0, 32 << 20).value_or("");
  std::array<unsigned, 3> numbers{};
  const char* next = stamp.data();
  for (unsigned& number : numbers) {
    const auto [end, error] = std::from_chars(next, stamp.data() + stamp.size(), number);
    if (error != std::errc{} || *end != '.') return "";
    next = end + 1;
  }
  return fmt::format("{}.{}.{}", numbers[0], numbers[1], numbers[2] / 100);
}

// Before Go 1.18, the build record has only the address of a string's header.
std::string go_string_at(const Binary& binary, const std::vector<Elf64_Phdr>& segments,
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

// Thread names are readable even in another user's process, and also show a single-file application.
bool has_dotnet_thread(const Process& process) {
  constexpr std::size_t kMaxThreadsTried = 256;  // The runtime starts its own first.
  std::vector<std::string> threads = process.list("task");
  threads.resize(std::min(threads.size(), kMaxThreadsTried));
  return std::ranges::any_of(threads, [&](const std::string& thread) {
    return process.read("task/" + thread + "/comm").starts_with(".NET ");
  });
}

}  // namespace

std::optional<std::string> dotnet_version(const Process& process) {
  const std::string maps = process.read("maps");
  const std::size_t name = maps.find("/libcoreclr.so");
  if (name == std::string::npos) {
    return has_dotnet_thread(process) ? std::optional(stamped_dotnet_version(process.path("exe")))
                                      : std::nullopt;
  }
  const std::size_t start = maps.find('/', maps.rfind('\n', name) + 1);
  const std::string folder = maps.substr(start, name - start);
  constexpr std::string_view kSharedFramework = "/Microsoft.NETCore.App/";
  if (const std::size_t at = folder.rfind(kSharedFramework); at != std::string::npos) {
    return folder.substr(at + kSharedFramework.size());
  }
  return stamped_dotnet_version(process.path("root" + folder + "/libcoreclr.so"));
}

// Go's linker puts a build record first in the data segment, where stripping leaves it.
std::optional<std::string> go_version(const Process& process) {
  const Binary binary(process.path("exe"));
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

}  // namespace longpole
