// What a sampling heap profiler has counted, by stack. All figures are its estimates of the whole.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/time.h"
#include "model/memory.h"
#include "model/stacks.h"

namespace longpole {

// A heap profiler samples each byte with the same small chance, and scales up the result. This recovers the
// number of samples behind a scaled figure.
struct HeapSamples {
  HeapSamples(double bytes, double object_size, std::int64_t bytes_per_sample) {
    const double size = std::max(std::abs(object_size), 1.0);
    const double chance =
        bytes_per_sample > 1 ? -std::expm1(-size / static_cast<double>(bytes_per_sample)) : 1;
    count = std::max<std::int64_t>(1, std::llround(std::abs(bytes) / size * chance));
    relative_variance = (1 - chance) / static_cast<double>(count);
  }

  std::int64_t count = 0;
  // The estimate's variance divided by its square. Zero for an object far larger than the sampling interval,
  // which is always sampled.
  double relative_variance = 0;
};

// Estimates the bytes that came into use or left it behind a net change. All of them add noise, since a cache
// that replaces its entries is sampled afresh. Without `in_use` (the bytes in use at the end), replaced
// entries cannot be told from garbage. At most a few times the change is assumed then, so that a large leak
// is never dismissed as noise.
inline double turnover_behind(double change, double allocated, std::optional<double> in_use) {
  constexpr double kMostAssumed = 5;
  const double came = std::min(allocated, in_use.value_or(kMostAssumed * std::abs(change)));
  return std::abs(change) + 2 * std::max(came - std::max(change, 0.0), 0.0);
}

struct HeapProfile {
  struct Use {
    std::int64_t allocated_objects = 0;
    std::int64_t allocated_bytes = 0;
    std::int64_t in_use_objects = 0;
    std::int64_t in_use_bytes = 0;
    std::int64_t grown_bytes = 0;
    std::int64_t jump_bytes = 0;  // What it had in use at the heap's highest, beyond that at its lowest.
  };
  // A stack and an object size. The size says how likely each object was to be sampled.
  using Site = std::pair<StackId, std::int64_t>;

  std::map<Site, Use> sites;
  std::int64_t bytes_per_sample = 0;
  std::optional<WallTime> time;
  // The time that allocation and growth cover. If zero, allocation counts from the process's start,
  // and there is no growth.
  Nanos window = 0;
  bool has_in_use = true;
  bool has_growth = false;
  const RuntimeTraits* runtime = &kUnknownRuntime;

  [[nodiscard]] std::int64_t total(std::int64_t Use::*figure) const {
    std::int64_t sum = 0;
    for (const auto& site : sites) sum += site.second.*figure;
    return sum;
  }
};

// What was allocated and what grew between two profiles of one process, and what is in use in the later.
// Empty if counts went back, which means a restart.
std::optional<HeapProfile> heap_difference(const HeapProfile& earlier, const HeapProfile& later,
                                           Nanos window);
// The same, but on a restart it throws an Error that names `source`.
HeapProfile heap_difference_in(const std::string& source, const HeapProfile& earlier,
                               const HeapProfile& later, Nanos window);

// What a running service's own heap profiler showed while we watched.
struct HeapObservation {
  HeapProfile profile;
  bool is_fresh = false;  // All the profile's allocation and growth happened while we watched.

  ProcessEvidence process;  // It has the bytes in use each time the profile advanced.
  MemoryOrigin origin;
};

}  // namespace longpole
