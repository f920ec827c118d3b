#include "runtimes/dotnet/wire/runtime_events.h"

#include <algorithm>
#include <array>

#include "base/id.h"
#include "runtimes/dotnet/wire/marks.h"

namespace longpole::dotnet {
namespace {

using nettrace::FieldKind;

struct KnownEvent {
  std::uint32_t id = 0;
  std::string_view name;
  EventKind kind = EventKind::other;
  // Each word is a letter for the type and a name: 1, 2, 4 or 8 bytes, Pointer, String, Double.
  std::string_view layout;
};

constexpr std::string_view kMethodLayout =
    "8MethodID 8ModuleID 8MethodStartAddress 4MethodSize 4MethodToken 4MethodFlags SMethodNamespace "
    "SMethodName SMethodSignature";
constexpr std::string_view kRangesLayout = "4Index 4Count";

constexpr auto kRuntimeEvents = std::to_array<KnownEvent>({
    {1, "GCStart", EventKind::gc_start, "4Count 4Depth 4Reason 4Type"},
    {2, "GCEnd", EventKind::gc_end, "4Count 4Depth"},
    {3, "GCRestartEEEnd", EventKind::restart_end},
    {4, "GCHeapStats", EventKind::heap_stats,
     "8GenerationSize0 8TotalPromotedSize0 8GenerationSize1 8TotalPromotedSize1 8GenerationSize2 "
     "8TotalPromotedSize2 8GenerationSize3 8TotalPromotedSize3"},
    {7, "GCRestartEEBegin"},
    {8, "GCSuspendEEEnd"},
    {9, "GCSuspendEEBegin", EventKind::suspend_begin, "4Reason 4Count"},
    {10, "GCAllocationTick", EventKind::allocation_tick,
     "4AllocationAmount 4AllocationKind 2ClrInstanceID 8AllocationAmount64 PTypeID STypeName 4HeapIndex "
     "PAddress 8ObjectSize"},
    {13, "GCFinalizersEnd", EventKind::finalizers_end, "4Count"},
    {14, "GCFinalizersBegin"},
    {15, "BulkType", EventKind::bulk_types, "4Count"},
    {16, "GCBulkRootEdge", EventKind::bulk_roots, kRangesLayout},
    {17, "GCBulkRootConditionalWeakTableElementEdge", EventKind::bulk_dependents, kRangesLayout},
    {18, "GCBulkNode", EventKind::bulk_nodes, kRangesLayout},
    {19, "GCBulkEdge", EventKind::bulk_edges, kRangesLayout},
    {21, "GCBulkSurvivingObjectRanges", EventKind::surviving_ranges, kRangesLayout},
    {22, "GCBulkMovedObjectRanges", EventKind::moved_ranges, kRangesLayout},
    {23, "GCGenerationRange", EventKind::generation_range,
     "1Generation PRangeStart 8RangeUsedLength 8RangeReservedLength"},
    {35, "GCTriggered", EventKind::gc_triggered, "4Reason"},
    {38, "GCBulkRootStaticVar", EventKind::bulk_statics, "4Count"},
    {39, "", EventKind::committed_usage},
    {70, "", EventKind::thread_creating},
    {80, "ExceptionThrown", EventKind::other, "SExceptionType SExceptionMessage"},
    {81, "ContentionStart", EventKind::other,
     "1ContentionFlags 2ClrInstanceID PLockID PObjectID 8OwnerThreadID"},
    {91, "ContentionStop", EventKind::other, "1ContentionFlags 2ClrInstanceID DDurationNs"},
    {143, "MethodLoadVerbose", EventKind::method_load, kMethodLayout},
    {144, "MethodUnloadVerbose", EventKind::method_unload, kMethodLayout},
    {145, "MethodJittingStarted"},
    {154, "", EventKind::assembly_load},
    {190, "MethodILToNativeMap", EventKind::native_offsets},
    {202, "GCMarkWithType", EventKind::other, "4HeapNum 2ClrInstanceID 4Type 8Bytes"},
    {204, "GCPerHeapHistory", EventKind::heap_history},
    {205, "GCGlobalHeapHistory"},
    {303, "AllocationSampled", EventKind::allocation_sampled,
     "4AllocationKind 2ClrInstanceID PTypeID STypeName PAddress 8ObjectSize 8SampledByteOffset"},
});

constexpr auto kRundownEvents = std::to_array<KnownEvent>({
    {10, "", EventKind::gc_settings},
    {143, "MethodDCStartVerbose", EventKind::method_rundown, kMethodLayout},
    {144, "MethodDCEndVerbose", EventKind::method_rundown, kMethodLayout},
    {146, "DCEndComplete", EventKind::rundown_complete},
    {148, "DCEndInit"},
    {150, "", EventKind::native_offsets},
    {154, "", EventKind::module_rundown},
    {187, "", EventKind::runtime_information},
});

constexpr KnownEvent kSamplingScale{1, "SamplingScale", EventKind::sampling_scale, "DScale"};
constexpr KnownEvent kThreadSample{0, "ThreadSample", EventKind::other, "4Type"};

const KnownEvent* find_known(const nettrace::EventType& type) {
  std::span<const KnownEvent> events;
  if (type.provider == kRuntimeProvider) events = kRuntimeEvents;
  if (type.provider == kRundownProvider) events = kRundownEvents;
  if (type.provider == kOwnProvider) events = {&kSamplingScale, 1};
  if (type.provider == "Microsoft-DotNETCore-SampleProfiler") events = {&kThreadSample, 1};
  const auto known = std::ranges::find(events, type.id, &KnownEvent::id);
  return known == events.end() ? nullptr : &*known;
}

FieldKind field_kind(char letter, std::uint32_t pointer_size) {
  switch (letter) {
    case '1': return FieldKind::uint8;
    case '2': return FieldKind::uint16;
    case '4': return FieldKind::uint32;
    case 'P': return pointer_size == 8 ? FieldKind::uint64 : FieldKind::uint32;
    case 'S': return FieldKind::utf16_string;
    case 'D': return FieldKind::float64;
    default: return FieldKind::uint64;
  }
}

}  // namespace

EventKind kind_of(const nettrace::EventType& type) {
  if (is_mark(type, MarkKind::method_lines)) return EventKind::method_lines;
  if (is_mark(type, MarkKind::burst_begin)) return EventKind::burst_begin;
  if (is_mark(type, MarkKind::burst_end)) return EventKind::burst_end;
  if (is_mark(type, MarkKind::heap_graph)) return EventKind::heap_graph_mark;
  const KnownEvent* known = find_known(type);
  return known == nullptr ? EventKind::other : known->kind;
}

nettrace::EventType described(nettrace::EventType type, std::uint32_t pointer_size) {
  const KnownEvent* known = find_known(type);
  if (known == nullptr || !type.name.empty() || !type.fields.empty()) return type;
  type.name = known->name;
  for (std::string_view rest = known->layout; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    type.fields.push_back({std::string(word.substr(1)), field_kind(word[0], pointer_size)});
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return type;
}

nettrace::EventType sampling_scale_type() {
  return described({.provider = std::string(kOwnProvider), .id = kSamplingScale.id, .level = kInformational},
                   8);
}

}  // namespace longpole::dotnet
