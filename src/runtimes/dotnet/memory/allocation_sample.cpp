#include "runtimes/dotnet/memory/allocation_sample.h"

#include <cmath>

#include "base/utf16.h"

namespace longpole::dotnet {
namespace {

// No object is this large, so such a figure is damage.
constexpr double kMaxSampleBytes = 1e12;

}  // namespace

std::optional<AllocationSample> parse_allocation(EventKind kind, PayloadCursor payload) {
  AllocationSample sample;
  if (kind == EventKind::allocation_tick) {
    payload.take(8);  // A 32-bit amount, and the kind of heap.
    payload.skip_runtime_id();
    sample.bytes = static_cast<double>(payload.u64());
    payload.skip_pointers(1);
    sample.type = take_utf16(payload);
    payload.u32();  // The heap's index.
    sample.address = payload.pointer();
  } else {
    payload.u32();  // The kind of heap.
    payload.skip_runtime_id();
    payload.skip_pointers(1);
    sample.type = take_utf16(payload);
    sample.address = payload.pointer();
    // Every byte has the same chance of being sampled, so an object counts for its size
    // divided by its chance.
    const auto size = static_cast<double>(payload.u64());
    sample.bytes = size > 0 ? size / -std::expm1(-size / kBytesPerSample) : 0;
  }
  return payload.ok() && sample.bytes < kMaxSampleBytes ? std::optional(sample) : std::nullopt;
}

}  // namespace longpole::dotnet
