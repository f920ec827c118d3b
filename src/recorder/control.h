// What the user has asked of all targets' threads. Safe to use from any thread.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/stop_flag.h"

namespace longpole {

struct RecorderControl {
  StopFlag stop;
  std::atomic<bool> is_paused = false;
  std::atomic<std::uint64_t> snapshots_asked = 0;
  std::atomic<int> open_connections = 0;
};

}  // namespace longpole
