// What a runtime tells about memory: its collections, and samples of what was allocated and kept.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/footprint/heap_graph.h"
#include "model/footprint/process_evidence.h"
#include "model/runtime_traits.h"
#include "model/stacks.h"

namespace longpole {

enum class GcReason : std::uint8_t {
  small_allocation,
  large_allocation,
  allocation,  // Go does not tell sizes apart.
  induced,
  low_memory,
  periodic,
  other
};

// These are the names in JSON and in watch logs.

std::string_view name_of(GcReason reason);

GcReason gc_reason_named(std::string_view name);

// The function of a frame whose address no name covers.
inline constexpr std::string_view kUnnamedFunction = "(unnamed)";

struct Collection {
  Nanos time = 0;  // When it ended.
  Nanos duration = 0;
  Nanos pause = 0;
  GcReason reason = GcReason::other;
  std::optional<std::uint32_t> generation;  // The oldest collected, in a runtime that has generations.
  bool is_full = false;                     // It examined the whole heap.
  bool is_background = false;
  bool shares_trigger = false;        // Another collection has the same trigger, which is counted there.
  std::uint64_t heap_bytes = 0;       // After the collection.
  std::uint64_t allocated_bytes = 0;  // Since the collection before; zero if unknown.
  StackId stack{};                    // What set it off.

  // Only some runtimes report these.
  std::uint64_t committed_bytes = 0;  // Taken from the system for the heap, whether in use or not.

  std::uint64_t finalizers_waiting = 0;  // Objects that earlier collections queued, and that still wait.
  bool is_short_of_memory = false;       // The collector did more than usual, for lack of memory.
};

// Some sampled objects of one stack and type.
struct Sample {
  Nanos time = 0;
  StackId stack{};
  TextId type{};
  std::uint64_t bytes = 0;  // The estimated size of all the objects that the samples stand for.
  std::uint64_t count = 1;  // Zero for an estimate of what was allocated while sampling was off.
};

// What became of objects that survived a collection. They count as old after two, or after a full one.
enum class Fate : std::uint8_t {
  alive,        // Alive at the last full collection, and not seen to die since.
  unconfirmed,  // Old, but no full collection has looked at them yet.
  freed,
  young,  // Not examined since their first collection; many are already garbage.
  freed_young
};

// Something that takes memory outside the heap, or keeps it from being freed.
enum class Sighting : std::uint8_t { assembly_loaded, thread_started, finalizer_running };

// Facts that a runtime gives now and then. Zero if one is not given.
struct RuntimeFacts {
  std::uint64_t heap_limit = 0;
  std::uint64_t assemblies = 0;
};

// Where collections and samples came from, and what that source could and could not tell.
struct MemoryOrigin {
  std::string name;  // For a person: a file, a host or a process.
  std::string file;  // For a follow-up command; empty if the bytes are gone.
  std::string pid;   // The same, for a process that is still running.
  std::string why_unnamed;
  bool followed_objects = false;
  // For a live target: a sentence on what was switched on in it, and the estimated share of
  // a core that this cost.
  std::string method;
  std::optional<double> cpu_share;
  std::shared_ptr<const HeapGraph> heap_graph;  // Null unless one was taken.
};

class MemorySink {
 public:
  MemorySink() = default;
  MemorySink(const MemorySink&) = delete;
  MemorySink& operator=(const MemorySink&) = delete;
  virtual ~MemorySink() = default;

  // Starts a recording. Times count from `start` until the next call, which adds another recording.
  virtual void begin(const RuntimeTraits& runtime, std::optional<WallTime> start) = 0;
  virtual void on_collection(const Collection& collection) = 0;
  // The heap's size between collections, garbage included, if the runtime reports it.
  virtual void on_heap_size(Nanos /*time*/, std::uint64_t /*bytes*/) {}
  virtual void on_allocation(const Sample& /*sample*/) {}
  virtual void on_survivor(const Sample& /*sample*/, Fate /*fate*/) {}
  virtual void on_sighting(Nanos /*time*/, Sighting /*what*/, StackId /*stack*/) {}
  virtual void on_facts(const RuntimeFacts& /*facts*/) {}
  // Evidence of the current recording's process. It may come in parts.
  virtual void on_process(const ProcessEvidence& /*evidence*/) {}
  virtual void on_lost(Nanos /*time*/, std::uint64_t /*events*/) {}
  // The recording is known to span these times, even if nothing happened in them. A live
  // source calls this often.
  virtual void on_covered(Nanos /*from*/, Nanos /*until*/) {}
};

}  // namespace longpole
