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
#include "model/request_options.h"
#include "recorder/triggers/trigger.h"
#include "recording/ring/ring.h"
#include "recording/ring/ring_snapshot.h"
#include "recording/saved_downstream.h"

namespace longpole {

struct Snapshot {
  std::string target;
  std::vector<std::string> app_prefixes;

  RingSnapshot ring;
  Trigger trigger;
  std::uint64_t folded_triggers = 0;
  Nanos lost_end = 0;  // The time from the end of the ring's data to the trigger, if the trigger came later.
  Warnings warnings;
  RequestOptions requests;
  std::vector<SavedDownstream> downstream;  // The snapshots of its callees, once they are written.

  [[nodiscard]] WallTime wall_time(Nanos time) const {
    return WallTime{static_cast<Nanos>(ring.start) + time};
  }
};

}  // namespace longpole
