// The runtime's events come without names or field lists. This is what we know of them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtimes/dotnet/wire/event.h"
#include "runtimes/dotnet/wire/per_type.h"

namespace longpole::dotnet {

using nettrace::Address;

inline constexpr std::string_view kRuntimeProvider = "Microsoft-Windows-DotNETRuntime";
inline constexpr std::string_view kRundownProvider = "Microsoft-Windows-DotNETRuntimeRundown";
// The provider of the events that we add to a recording, to say how it was made.
inline constexpr std::string_view kOwnProvider = "Longpole";

inline constexpr std::uint64_t kGcKeyword = 0x1;
inline constexpr std::uint64_t kLoaderKeyword = 0x8;
inline constexpr std::uint64_t kJitKeyword = 0x10;
inline constexpr std::uint64_t kNativeOffsetsKeyword = 0x20000;
inline constexpr std::uint64_t kContentionKeyword = 0x4000;
inline constexpr std::uint64_t kExceptionKeyword = 0x8000;
inline constexpr std::uint64_t kThreadingKeyword = 0x10000;
// Types, their names, a dump of the heap, and a collection to make it in.
inline constexpr std::uint64_t kHeapGraphKeywords = 0x1980000;
inline constexpr std::uint64_t kSurvivalKeyword = 0x400000;
inline constexpr std::uint64_t kAllocationSamplingKeyword = 0x80000000000;  // From .NET 10.
inline constexpr std::uint32_t kInformational = 4;
inline constexpr std::uint32_t kVerbose = 5;

// The two reasons for suspending all threads that belong to a collection.
inline constexpr std::uint32_t kSuspendForGc = 1;
inline constexpr std::uint32_t kSuspendForGcPreparation = 6;

enum class EventKind : std::uint8_t {
  other,
  gc_triggered,
  gc_start,
  gc_end,
  heap_stats,
  heap_history,
  suspend_begin,
  restart_end,
  allocation_tick,
  allocation_sampled,
  surviving_ranges,
  moved_ranges,
  generation_range,
  method_load,
  method_unload,
  method_rundown,
  rundown_complete,
  native_offsets,
  module_rundown,
  runtime_information,
  method_lines,
  sampling_scale,
  burst_begin,
  burst_end,
  committed_usage,
  finalizers_end,
  assembly_load,
  thread_creating,
  gc_settings,
  heap_graph_mark,
  // The rest are the parts of a heap graph.
  bulk_types,
  bulk_roots,
  bulk_dependents,
  bulk_nodes,
  bulk_edges,
  bulk_statics
};

EventKind kind_of(const nettrace::EventType& type);

// Caches kind_of() for the types of one TypeTable.
class EventKinds {
 public:
  EventKind operator()(const nettrace::EventType& type) { return kinds_.get(type, kind_of); }

 private:
  PerType<EventKind> kinds_;
};

// The type with its name and leading fields filled in, where it lacks them and we know them.
nettrace::EventType described(nettrace::EventType type, std::uint32_t pointer_size);

// From this event on, one allocation sample stands for `Scale` (a double) times its usual bytes, because
// sampling is on for only that fraction of the time. A recording that marks its bursts
// has it only as its first and last event, with the scale 1.
nettrace::EventType sampling_scale_type();

// Reads a payload, whose pointers are as wide as the traced process's.
class PayloadCursor : public ByteCursor {
 public:
  PayloadCursor(const nettrace::Event& event, std::uint32_t pointer_size)
      : ByteCursor(event.payload), pointer_size_(pointer_size) {}

  std::uint32_t u32() { return fixed<std::uint32_t>(); }
  std::uint64_t u64() { return fixed<std::uint64_t>(); }
  Address pointer() { return pointer_size_ == 8 ? u64() : u32(); }
  void skip_pointers(std::uint64_t count) { take(count * pointer_size_); }
  void skip_runtime_id() { take(2); }

 private:
  std::uint32_t pointer_size_;
};

}  // namespace longpole::dotnet
