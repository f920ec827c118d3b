// A snapshot that is yet to be written.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "model/heap_profile.h"
#include "model/memory.h"
#include "recorder/triggers/trigger.h"
#include "recording/ring.h"

namespace longpole {

using ByteOutput = std::function<void(Bytes)>;

// All from one connection.
struct RingSnapshot {
  Runtime runtime = Runtime::go;
  WallTime start{};  // Of the connection's time.
  Pieces pieces;
  // Makes a native file of some of the latest pieces. It may run on any thread.
  std::function<void(const Pieces&, const ByteOutput&)> compose;
  // Asks the target what its heap has gained since we attached. Empty if it cannot tell. Throws Error.
  std::function<HeapProfile(StackTable&)> fetch_heap_growth;
  Level level = Level::light;  // At its end.
};

struct Snapshot {
  std::string target;
  std::vector<std::string> app_prefixes;
  RingSnapshot ring;
  Trigger trigger;
  std::uint64_t folded_triggers = 0;
  Nanos lost_end = 0;  // From the footage's end to the trigger, if that came later.
  Warnings warnings;

  [[nodiscard]] WallTime wall_time(Nanos time) const {
    return WallTime{static_cast<Nanos>(ring.start) + time};
  }
};

}  // namespace longpole
