// What a .NET trace holds.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/trace_extent.h"

namespace longpole::dotnet {

struct TraceCounts {
  struct EventCount {
    std::uint64_t count = 0;
    std::string name;  // Empty if neither the file nor longpole has a name for it.
  };

  TraceExtent extent;
  std::uint32_t process_id = 0;
  std::uint32_t pointer_size = 0;
  std::uint64_t threads = 0;
  std::map<std::string, EventCount> events;  // By "provider/id".
  std::uint64_t events_total = 0;
  std::uint64_t events_lost = 0;
  std::uint64_t collections = 0;
  std::map<std::uint32_t, std::uint64_t> collections_by_generation;
  std::map<std::uint32_t, std::uint64_t> collections_by_reason;  // Keyed by the runtime's reason code.
  std::uint64_t allocation_tick_bytes = 0;
  bool has_rundown = false;
};

}  // namespace longpole::dotnet
