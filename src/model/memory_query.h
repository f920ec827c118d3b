// What `memory` and `watch` ask of a source, whichever runtime it is from.
#pragma once

#include <cstdint>

#include "model/memory.h"

namespace longpole {

enum class Allocations : std::uint8_t { automatic, on, off };

struct MemoryQuery {
  Allocations allocations = Allocations::automatic;
  bool leaks = false;
  // For a live Go service, whose heap profile advances only at collections.
  Nanos max_wait = 120 * kSecond;
  bool force_gc = false;
  // Takes a heap graph, unless that would pause the service for longer than `max_pause`.
  bool holders = false;
  Nanos max_pause = 2 * kSecond;
};

// A live source can learn a frame's name long after it has seen it.
struct MemorySinks {
  MemorySink& patient;           // Gets each record once its stack is named.
  MemorySink* prompt = nullptr;  // Gets it within a few seconds, named or not.
};

}  // namespace longpole
