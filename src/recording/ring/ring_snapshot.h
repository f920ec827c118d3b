#pragma once

#include <functional>

#include "model/heap_profile.h"
#include "model/host_evidence.h"
#include "model/runtime_traits.h"
#include "recording/ring/ring.h"

namespace longpole {

using ByteOutput = std::function<void(Bytes)>;

// What one connection's ring held at a moment. The pieces are shared, so taking it copies nothing.
struct RingSnapshot {
  const RuntimeTraits* runtime = &kUnknownRuntime;
  WallTime start{};  // The wall time at which the connection's clock is zero.
  Pieces pieces;
  // Makes a native file of some of the latest pieces. It may run on any thread.
  std::function<void(const Pieces&, const ByteOutput&)> compose;
  // Asks the target what its heap has gained since we attached. Empty if it cannot tell. Throws Error.
  std::function<HeapProfile(StackTable&)> fetch_heap_growth;
  Level level = Level::light;  // The level at the snapshot's end.
  bool has_paths = true;       // Its requests can be explained, and not only timed.
  // Each piece is a generation of the composed file, so a reading can tell where one begins.
  bool pieces_are_generations = false;
  HostFeed host;
  ProcessFeed process;  // May be empty.
};

}  // namespace longpole
