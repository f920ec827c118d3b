// The shapes that some memory's size can have over time: a steady rise, or spikes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/time.h"

namespace longpole {

struct SizeAt {
  Nanos time = 0;
  double size = 0;
};

using Series = std::vector<SizeAt>;  // In time order.

struct Rise {
  double size = 0;
  Nanos span = 0;

  [[nodiscard]] double per_second() const { return span > 0 ? size / in_seconds(span) : 0; }
};

// A rise that stands out from the rest of the history.
struct HeapJump {
  Nanos from = 0;
  Nanos until = 0;
  std::uint64_t bytes = 0;
  std::uint64_t times = 1;  // How many like it there were. This is the largest.
  bool fell_back = false;
};

// A rise by at least `least` that is never given back, and that goes on until the end. So a warm-up is none,
// nor is one step, nor a spike that comes again and again. It takes three points.
std::optional<Rise> steady_rise(std::span<const SizeAt> series, double least);

// The slope of the least-squares line, per second.
double slope_of(std::span<const SizeAt> series);

// The largest sudden rise after a calm, if the series is calm for most of the time before it.
std::optional<HeapJump> find_spike(std::span<const SizeAt> series);

}  // namespace longpole
