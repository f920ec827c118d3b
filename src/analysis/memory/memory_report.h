// Which code eats the memory. Every list is sorted, largest first, and empty without evidence.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/footprint/footprint.h"
#include "analysis/holders/heap_holders.h"
#include "base/time.h"
#include "model/memory.h"
#include "model/profile.h"

namespace longpole {

// A row stands for one blamed function, and shows its heaviest stack. `blamed` is a frame of that stack.
struct TriggerRow {
  StackId stack{};
  GcReason reason = GcReason::other;
  std::uint64_t count = 0;
  double share = 0;  // Of all triggers, whatever their reason.
  Nanos pause = 0;
  std::uint64_t heap_rise = 0;  // How far its collections raised the heap above its previous peak.
  std::uint64_t full_count = 0;
  StackId blamed{};
};

struct BytesRow {
  struct Type {
    TextId name{};
    std::uint64_t bytes = 0;
  };

  StackId stack{};
  std::uint64_t bytes = 0;
  double share = 0;
  std::uint64_t samples = 0;
  std::vector<Type> types;
  StackId blamed{};
};

struct RetainedRow : BytesRow {
  std::uint64_t confirmed_bytes = 0;  // The part of `bytes` that survived a full collection.
  std::uint64_t freed_bytes = 0;      // Not part of `bytes`: objects that grew old and were then collected.
};

// The heap after the collections that ended in one stretch of time.
struct HeapStep {
  Nanos start = 0;
  Nanos duration = 0;
  std::uint64_t collections = 0;
  std::uint64_t least_bytes = 0;
  std::uint64_t most_bytes = 0;
  std::uint64_t last_bytes = 0;
};

// A function that did more during a jump than it usually does.
struct JumpSuspect {
  StackId stack{};
  // If sampled, what it allocated beyond its usual amount. Otherwise, the heap's rise at its collections.
  std::uint64_t bytes = 0;
  double share = 0;
  bool is_sampled = false;
  StackId blamed{};
};

// With fewer samples, a share can be off by more than twenty percentage points.
inline constexpr std::uint64_t kFewestSamples = 25;

// The fields that only an answer from a heap profile has.
struct ProfiledHeap {
  Nanos window = 0;  // The time that allocation and growth cover; zero for the process's whole life.
  std::uint64_t in_use_bytes = 0;
  std::vector<BytesRow> in_use;
  bool retained_is_growth = false;
  std::vector<BytesRow> grown;              // Beyond sampling noise.
  std::optional<std::uint64_t> heap_bytes;  // At the end, garbage included.
};

struct ReplicaMemory {
  // The other replicas' median, for each measure in which this replica stands out.
  struct Difference {
    std::optional<std::uint64_t> usual_heap;
    std::optional<double> usual_rate;
    std::optional<double> usual_share;  // The highest share that `function` has on any other replica.
  };

  std::string name;
  std::uint64_t largest_heap = 0;  // After a collection; zero if there was none.
  double collections_per_s = 0;
  // The function whose share of GC triggers most exceeds its share on other replicas, and its share here.
  StackId function{};
  double share = 0;
  std::optional<Difference> difference;
};

// A collection, as a chart marks it.
struct CollectionMark {
  Nanos start = 0;  // Counts from the start of its own recording.
  Nanos duration = 0;
  Nanos pause = 0;
  std::uint32_t recording = 0;  // Counting from zero, in the order that they were read.
};

// What only charts need.
struct MemoryDetail {
  static constexpr std::size_t kMaxMarks = 4000;

  std::vector<Profile::Row> trigger_stacks;
  std::vector<Profile::Row> allocation_stacks;  // Scaled as the report's rows are.
  std::vector<BytesRow::Type> allocated_types;  // Scaled in the same way.
  // One list per step of the heap. Like a step, a row counts every collection, even one that shares
  // its trigger with another.
  std::vector<std::vector<TriggerRow>> triggers_by_step;
  std::vector<CollectionMark> marks;  // If there are over kMaxMarks, those with the longest pauses.
  std::uint32_t recordings = 0;
};

struct MemoryReport {
  const RuntimeTraits* runtime = &kUnknownRuntime;
  std::optional<WallTime> start;  // The moment that the other times count from.
  Nanos from = 0;                 // The part of the recording that the answer covers.
  Nanos until = 0;
  Nanos recorded = 0;  // The length of that part, without the gaps between recordings.

  std::uint64_t collections = 0;
  std::uint64_t full_collections = 0;
  Nanos total_pause = 0;
  Nanos longest_pause = 0;
  double collector_share = 0;  // Of the time: paused, or collecting where every collection is a full one.
  std::uint64_t forced_collections = 0;
  std::uint64_t collections_short_of_memory = 0;
  std::uint64_t allocated_bytes = 0;
  bool allocated_is_lower_bound = false;
  std::uint64_t allocated_per_collection = 0;  // Zero if it is not known.
  std::uint64_t allocation_samples = 0;
  std::uint64_t events_lost = 0;
  double resolved_frames = 1;

  double heap_growth_bytes_per_s = 0;
  Nanos trend_span = 0;             // The time that the growth rate was measured over.
  std::vector<HeapStep> heap;       // In time order; stretches without a collection are left out.
  std::vector<HeapStep> full_heap;  // The same for full collections alone.
  std::optional<HeapJump> jump;
  std::vector<JumpSuspect> jump_suspects;

  std::vector<TriggerRow> gc_triggers;
  std::vector<BytesRow> allocations;
  std::vector<RetainedRow> retained;
  std::optional<ProfiledHeap> profile;
  std::optional<ProcessMemory> process;
  RuntimeCounts counts;
  std::vector<GoroutineRow> goroutines;
  std::optional<HeapHolders> holders;
  MemoryFinding finding;
  MemoryDetail detail;
  bool has_many_heaps = false;          // The processes ran side by side, so there is no joint trend.
  std::vector<ReplicaMemory> replicas;  // If there are several; those that differ come first.
};

}  // namespace longpole
