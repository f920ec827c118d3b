#include "runtimes/dotnet/events/summarizer.h"

#include <algorithm>

#include "runtimes/dotnet/memory/allocation_sample.h"

namespace longpole::dotnet {
namespace {

// Real generations and reasons are small numbers; damaged ones share the last key.
constexpr std::uint32_t kLargestKey = 255;

}  // namespace

void Summarizer::begin(const nettrace::TraceHeader& header) {
  info_.process_id = header.process_id;
  info_.pointer_size = header.pointer_size;
}

void Summarizer::on_event(const nettrace::Event& event) {
  const nettrace::EventType& type = *event.type;
  if (type.index >= counts_.size()) counts_.resize(type.index + 1);
  TraceCounts::EventCount*& count = counts_[type.index];
  if (count == nullptr) {
    count = &info_.events[type.provider + "/" + std::to_string(type.id)];
    count->name = described(type, info_.pointer_size).name;
  }
  ++count->count;
  ++info_.events_total;
  if (threads_.size() < kMaxThreads && threads_.insert(event.thread).second) ++info_.threads;

  const EventKind kind = kinds_(type);
  PayloadCursor payload(event, info_.pointer_size);
  if (kind == EventKind::gc_start) {
    ++info_.collections;
    payload.u32();  // The collection's number.
    ++info_.collections_by_generation[std::min(payload.u32(), kLargestKey)];
    ++info_.collections_by_reason[std::min(payload.u32(), kLargestKey)];
  } else if (kind == EventKind::allocation_tick) {
    const auto sample = parse_allocation(kind, payload);
    info_.allocation_tick_bytes += sample ? static_cast<std::uint64_t>(sample->bytes) : 0;
  } else if (kind == EventKind::rundown_complete) {
    info_.has_rundown = true;
  }
}

}  // namespace longpole::dotnet
