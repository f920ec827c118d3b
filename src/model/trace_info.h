// What a trace is and holds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"

namespace longpole {

// Known after any pass over a trace.
struct TraceExtent {
  std::string version;  // Of the format: "1.26".
  Nanos duration = 0;
  std::optional<WallTime> start;  // Formats before Go 1.25 have no wall clock.
  std::uint64_t bytes = 0;
  std::uint64_t generations = 0;
  std::uint64_t cpu_samples = 0;
  bool truncated = false;
  Nanos gaps = 0;  // Between pooled recordings, and no part of `duration`.
};

struct TraceInfo {
  struct LongestTask {
    std::uint64_t id = 0;
    std::string name;
    Nanos duration = 0;
  };

  TraceExtent extent;
  std::map<std::string, std::uint64_t> events;  // Records as encoded, by the format's own names.
  std::uint64_t collections = 0;
  std::uint64_t goroutines = 0;
  std::uint64_t complete_tasks = 0;
  std::optional<LongestTask> longest_task;
};

}  // namespace longpole
