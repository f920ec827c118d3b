#include "host/memory/mappings.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "base/file_descriptor.h"

namespace longpole {
namespace {

constexpr std::uint64_t kSmallestStack = 64 << 10;
constexpr std::uint64_t kLargestStack = 256 << 20;

Mapping mapping_in(std::string_view line) {
  Mapping mapping;
  const char* at = std::from_chars(line.begin(), line.end(), mapping.start, 16).ptr;
  if (at == line.end()) return {};
  const std::string_view rest(std::from_chars(at + 1, line.end(), mapping.end, 16).ptr, line.end());
  if (rest.find_first_of("/[") != std::string_view::npos) return mapping;
  if (rest.starts_with(" rw-p")) mapping.use = Mapping::Use::data;
  if (rest.starts_with(" ---p")) mapping.use = Mapping::Use::reserved;
  return mapping;
}

// A stack is used from its top down, so the first block of pages with none resident ends it.
std::uint64_t resident_pages_of(const Mapping& stack, const FileDescriptor& pagemap, std::uint64_t page) {
  std::array<std::uint64_t, 64> entries{};
  std::uint64_t pages = 0;
  for (std::uint64_t top = stack.end / page; top > stack.start / page;) {
    const auto block = std::span(entries).first(std::min(entries.size(), top - stack.start / page));
    top -= block.size();
    if (::pread(pagemap.get(), block.data(), block.size_bytes(), static_cast<off_t>(top * sizeof top)) <= 0)
      break;
    const auto resident = std::ranges::count_if(block, [](std::uint64_t entry) { return entry >> 63 != 0; });
    if (resident == 0) break;
    pages += static_cast<std::uint64_t>(resident);
  }
  return pages;
}

}  // namespace

std::vector<Mapping> parse_mappings(std::string_view maps) {
  std::vector<Mapping> mappings;
  for (const auto line : std::views::split(maps, '\n')) {
    const Mapping mapping = mapping_in({line.begin(), line.end()});
    if (mapping.end > mapping.start) mappings.push_back(mapping);
  }
  return mappings;
}

std::map<std::string, std::uint64_t> mapped_files_in(std::string_view maps) {
  std::map<std::string, std::uint64_t> files;
  for (const auto each : std::views::split(maps, '\n')) {
    const std::string_view line(each.begin(), each.end());
    if (const std::size_t slash = line.rfind('/');
        slash != std::string_view::npos && line.find(" ---") == std::string_view::npos)
      files[std::string(line.substr(slash + 1))] += mapping_in(line).size();
  }
  return files;
}

std::uint64_t resident_stack_bytes(const Process& process, std::span<const Mapping> mappings) {
  const FileDescriptor pagemap(::open(process.path("pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  const auto page = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  std::uint64_t pages = 0;
  for (std::size_t index = 1; index < mappings.size(); ++index) {
    const Mapping& guard = mappings[index - 1];
    const Mapping& stack = mappings[index];
    const bool is_guarded =
        guard.use == Mapping::Use::reserved && guard.size() == page && guard.end == stack.start;
    if (is_guarded && stack.use == Mapping::Use::data && stack.size() >= kSmallestStack &&
        stack.size() <= kLargestStack)
      pages += resident_pages_of(stack, pagemap, page);
  }
  return pages * page;
}

}  // namespace longpole
