// What a Go trace holds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"

namespace longpole::go {

struct TraceCounts {
  struct LongestTask {
    std::uint64_t id = 0;
    std::string name;
    Nanos duration = 0;
  };

  std::map<std::string, std::uint64_t> events;  // Records as encoded, by the format's own names.
  std::uint64_t collections = 0;
  std::uint64_t goroutines = 0;
  std::uint64_t complete_tasks = 0;
  std::optional<LongestTask> longest_task;
};

}  // namespace longpole::go
