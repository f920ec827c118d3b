// What a heap graph will cost a service, known before it is taken.
#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "host/process.h"

namespace longpole::dotnet {

struct HeapGraphCost {
  std::uint64_t objects = 0;
  Nanos pause = 0;
  std::uint64_t bytes = 0;  // The service holds the whole graph before it sends any of it.

  // A sentence that states both.
  [[nodiscard]] std::string in_words() const;
  // Throws Error if either is too high. `headroom` is the memory that the service can still take.
  void check(const std::string& who, Nanos max_pause, std::uint64_t headroom) const;
};

HeapGraphCost heap_graph_cost(double objects, double references);

// `live_bytes` is the heap after a collection, or zero if none was seen. Throws Error if there is nothing to
// go by.
HeapGraphCost estimate_heap_graph_cost(const Process& process, std::uint64_t live_bytes);

}  // namespace longpole::dotnet
