// How much a trace covers.
#pragma once

#include <cstdint>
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
  Nanos gaps = 0;  // The time between pooled recordings, which is not part of `duration`.
};

}  // namespace longpole
