// Where all of a process's memory is, and the one thing about it that its owner should know first.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/footprint/memory_series.h"
#include "model/stacks.h"
#include "model/wait_on.h"

namespace longpole {

enum class MemoryPart : std::uint8_t { live_heap, garbage, free_heap, stacks, runtime, native, files };

// These are the names in JSON and in metrics.
inline constexpr std::array<std::string_view, 7> kMemoryPartNames{
    "live_heap", "garbage", "free_heap", "stacks", "runtime", "native", "files"};

struct ProcessMemory {
  struct Part {
    std::uint64_t bytes = 0;
    double bytes_per_s = 0;  // The slope of the line that fits best, whether or not it could be chance.
  };

  bool is_rss = false;  // If not, `bytes` is what the runtime says that it holds.
  std::uint64_t bytes = 0;
  double bytes_per_s = 0;
  std::uint64_t limit = 0;  // Zero if there is none, or it is not known.
  std::uint64_t peak = 0;   // Of the RSS, since the process started.
  Nanos span = 0;           // The time that the rates cover.

  std::string growing_file;  // The one that most new mappings are of.

  bool has_parts = false;
  bool is_heap_split = false;  // If not, no collection was seen, and all of the heap counts as live.
  std::array<Part, kMemoryPartNames.size()> parts{};

  // Each is set if that rose steadily until the end.
  std::optional<Rise> whole_rise;
  std::optional<Rise> heap_rise;  // Of all that the heap has taken from the system.
  std::optional<Rise> live_rise;
  std::optional<Rise> stacks_rise;
  std::optional<Rise>
      native_rise;  // With the runtime's own. Without an RSS, from the highest that it has been.
  std::optional<Rise> files_rise;
  bool is_setting_records = true;          // It had not been clearly larger before.
  std::optional<double> late_bytes_per_s;  // In the last third of the time, if there are enough readings.

  // Without an RSS, nothing is known of the last two.
  [[nodiscard]] std::size_t known_parts() const {
    return !has_parts ? 0 : is_rss ? parts.size() : index_of(MemoryPart::native);
  }
  [[nodiscard]] bool is_slower_of_late_than(double rate) const {
    return late_bytes_per_s && *late_bytes_per_s < rate / 3;
  }
  [[nodiscard]] const Part& part(MemoryPart which) const { return parts.at(index_of(which)); }
};

// What the runtime knows of things that cost memory beside its heap. Zero is unknown or none.
struct RuntimeCounts {
  std::uint64_t heap_limit = 0;
  std::uint64_t heap_percent = 0;
  std::uint64_t threads = 0;
  std::uint64_t threads_gained = 0;
  StackId thread_starter{};
  std::uint64_t assemblies = 0;
  std::uint64_t assemblies_loaded = 0;
  StackId assembly_loader{};
  std::uint64_t finalizers_waiting = 0;
  Nanos finalizers_stuck_for = 0;
  StackId finalizer{};  // The stack of the one that is running.
  std::uint64_t goroutines = 0;
  std::size_t goroutine_dumps = 0;
};

// The goroutines that wait in one function, and have one creator.
struct GoroutineRow {
  StackId stack{};   // The most common.
  StackId blamed{};  // The frame that they wait in.
  StackId creator{};
  WaitOn wait_on = WaitOn::unknown;
  std::uint64_t count = 0;
  std::int64_t gained = 0;  // Since the first dump.
  double per_s = 0;
  bool is_growing = false;  // Steadily, until the last dump.
  std::uint64_t leaked = 0;
  Nanos longest_wait = 0;
};

struct MemoryFinding {
  enum class Basis : std::uint8_t {
    holder,
    heap_growth,
    goroutines,
    native,
    finalizers,
    limit,
    spike,
    churn,
    steady,
    unknown
  };
  // What the evidence lacks.
  enum class Gap : std::uint8_t {
    none,
    one_moment,
    two_moments,
    few_collections,
    no_full_collection,
    old_garbage,
    too_short,
    slight_growth,
    many_processes,
    partial_graph
  };

  Basis basis = Basis::unknown;
  Gap gap = Gap::none;
  StackId stack{};  // Both are none if no code can be named.
  StackId blamed{};
  double share = 0;  // That code's, of the bytes or the collections.
  std::optional<Rise> rise;
};

inline std::string_view name_of(MemoryFinding::Basis basis) {
  constexpr std::array kNames{"holder", "heap_growth", "goroutines", "native", "finalizers",
                              "limit",  "spike",       "churn",      "steady", "unknown"};
  return kNames.at(index_of(basis));
}

}  // namespace longpole
