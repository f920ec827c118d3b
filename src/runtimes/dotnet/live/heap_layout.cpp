#include "runtimes/dotnet/live/heap_layout.h"

#include <algorithm>
#include <cstdlib>

namespace longpole::dotnet {
namespace {

constexpr std::uint64_t kSmallestRegion = 1 << 20;
constexpr std::uint64_t kLargestRegion = 32 << 20;
// The heap starts with a region for each generation, and the C library's arenas are smaller than this.
constexpr std::size_t kFewestHeapMappings = 4;
constexpr std::uint64_t kLeastUnusedRange = 64 << 20;

// Without a setting, the runtime takes three quarters of its container's limit.
std::uint64_t hard_limit_of(const Process& process, std::uint64_t container_limit) {
  for (const char* name : {"DOTNET_GCHeapHardLimit", "COMPlus_GCHeapHardLimit"}) {
    if (const auto hex = process.environment(name)) return std::strtoull(hex->c_str(), nullptr, 16);
  }
  return container_limit / 4 * 3;
}

}  // namespace

// The range is an unbroken run of regions, each committed from its start, that ends in a far larger unused
// part.
std::vector<Mapping> heap_mappings_in(std::span<const Mapping> mappings) {
  std::vector<Mapping> heap;
  std::uint64_t most_unused = kLeastUnusedRange;
  std::vector<Mapping> run;
  std::uint64_t run_end = 0;
  for (const Mapping& mapping : mappings) {
    const bool is_region = mapping.use == Mapping::Use::data && mapping.start % kSmallestRegion == 0;
    if (std::exchange(run_end, mapping.end) != mapping.start ||
        (!is_region && mapping.use != Mapping::Use::reserved))
      run.clear();
    if (is_region) run.push_back(mapping);
    if (mapping.use != Mapping::Use::reserved || mapping.size() <= most_unused ||
        run.size() < kFewestHeapMappings)
      continue;
    const auto are_close = [](const Mapping& one, const Mapping& next) {
      return next.start - one.start <= kLargestRegion;
    };
    if (std::ranges::adjacent_find(run, are_close) == run.end()) continue;
    most_unused = mapping.size();
    heap = run;
  }
  return heap;
}

MemoryGauge memory_gauge_of(const std::optional<Process>& process) {
  if (!process) return {};
  const auto read = [process = *process](ProcessReading& reading, std::vector<GoroutineDump>& /*dumps*/,
                                         const StopFlag& /*stop*/) {
    std::vector<Mapping> mappings = parse_mappings(process.read("maps"));
    const std::vector<Mapping> heap = heap_mappings_in(mappings);
    if (heap.empty()) return;
    std::erase_if(mappings, [&](const Mapping& each) {
      return each.start >= heap.front().start && each.end <= heap.back().end;
    });
    reading.stacks = resident_stack_bytes(process, mappings);
    for (const Mapping& region : heap) reading.heap += region.size();
    reading.heap_limit = hard_limit_of(process, reading.limit);
  };
  return {read, kSecond / 2, 10 * kSecond};
}

}  // namespace longpole::dotnet
