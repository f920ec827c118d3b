// What a sampling heap profiler has counted, by stack. All figures are its estimates of the whole.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "base/time.h"
#include "model/stacks.h"

namespace longpole {

struct HeapProfile {
  struct Use {
    std::int64_t allocated_objects = 0;
    std::int64_t allocated_bytes = 0;
    std::int64_t in_use_objects = 0;
    std::int64_t in_use_bytes = 0;
    std::int64_t grown_bytes = 0;
  };
  // The size of an object says how likely it was to be sampled.
  using Site = std::pair<StackId, std::int64_t>;

  std::map<Site, Use> sites;
  std::int64_t bytes_per_sample = 0;
  std::optional<WallTime> time;
  // What allocation and growth cover. Zero if allocation counts from the process's start, with no growth.
  Nanos window = 0;
  bool has_in_use = true;

  [[nodiscard]] std::int64_t total(std::int64_t Use::*figure) const {
    std::int64_t sum = 0;
    for (const auto& site : sites) sum += site.second.*figure;
    return sum;
  }
};

// A collector's running totals.
struct CollectorTotals {
  std::uint64_t collections = 0;
  std::uint64_t heap_bytes = 0;
};

}  // namespace longpole
