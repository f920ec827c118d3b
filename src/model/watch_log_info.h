// What `info` tells about a watch log.
#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"
#include "model/memory.h"

namespace longpole {

struct WatchLogInfo {
  std::vector<const RuntimeTraits*> runtimes;  // Logs that were joined may have several.
  WallTime first{};                            // The times of its oldest and its newest line.
  WallTime last{};
  std::uint64_t bytes = 0;
  std::uint64_t watches = 0;  // The runs of `watch` that wrote it.
  std::uint64_t collections = 0;
  std::uint64_t allocation_lines = 0;
  std::uint64_t allocation_samples = 0;
  std::uint64_t loss_lines = 0;
  std::uint64_t events_lost = 0;
  std::uint64_t lines_left_out = 0;
  bool truncated = false;

  [[nodiscard]] Nanos duration() const { return static_cast<Nanos>(last) - static_cast<Nanos>(first); }
};

}  // namespace longpole
