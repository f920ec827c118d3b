// How large a heap graph is, as counted before it is built, and whether it can be built here.
#pragma once

#include <cstdint>
#include <string>

#include "recording/memory_room.h"

namespace longpole::dotnet {

struct GraphSize {
  std::uint64_t objects = 0;
  std::uint64_t references = 0;
  std::uint64_t other_bytes = 0;  // For its types and roots, and for what it is read from.

  // To build the graph, and then to find its holders.
  [[nodiscard]] std::uint64_t bytes_needed() const;
  [[nodiscard]] bool fits(MemoryRoom& room) const;
  // Throws an Error that names the limit, or the memory that is needed, unless it fits.
  void check(MemoryRoom& room, const std::string& name) const;
};

}  // namespace longpole::dotnet
