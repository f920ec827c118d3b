// A process's address space. Unlike smaps, none of this walks the page tables of a whole heap, which would
// hold up the process's own calls to mmap.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/process.h"

namespace longpole {

struct Mapping {
  enum class Use : std::uint8_t { other, data, reserved };  // The last two are private and anonymous.

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Use use = Use::other;

  [[nodiscard]] std::uint64_t size() const { return end - start; }
};

// `maps` is the text of /proc/PID/maps.
std::vector<Mapping> parse_mappings(std::string_view maps);

// The bytes that are mapped of each file, by its name without its folder.
std::map<std::string, std::uint64_t> mapped_files_in(std::string_view maps);

// The resident bytes of the threads' stacks, which are known by the guard page below each.
std::uint64_t resident_stack_bytes(const Process& process, std::span<const Mapping> mappings);

}  // namespace longpole
