#include "runtimes/dotnet/memory/memory_pass.h"

#include <algorithm>

#include "base/utf16.h"
#include "runtimes/dotnet/memory/allocation_sample.h"
#include "runtimes/dotnet/symbols/demangle.h"
#include "runtimes/dotnet/traits.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {
namespace {

constexpr double kMaxSamplingScale = 1e6;

}  // namespace

MemoryPass::MemoryPass(CodeMap& code, StackTable& stacks, Options options, Warnings& warnings)
    : stacks_(stacks),
      options_(options),
      namer_(code, stacks, warnings),
      collections_([this](const Collection& collection, const StackHandle& stack) {
        on_collection(collection, stack);
      }),
      gaps_(namer_, [this](const Sample& sample, const StackHandle& stack) { emit(sample, stack); }) {
  if (!options.with_survivors) return;
  survivors_.emplace(
      [this](const Sample& sample, const StackHandle& stack, Fate fate) {
        emit(NamingQueue::Survivor{sample, fate}, stack);
      },
      warnings);
}

void MemoryPass::begin(const nettrace::TraceHeader& header) {
  header_ = header;
  for (const NamingQueue& queue : queues_) queue.sink().begin(kTraits, header.start);
}

bool MemoryPass::wants(const nettrace::EventType& type) const {
  switch (kind_of(type)) {
    case EventKind::other: return options_.with_allocations && type.provider == kSampleProvider;
    case EventKind::bulk_types:
    case EventKind::bulk_roots:
    case EventKind::bulk_dependents:
    case EventKind::bulk_nodes:
    case EventKind::bulk_edges:
    case EventKind::bulk_statics:
    case EventKind::native_offsets:
    case EventKind::runtime_information: return false;
    case EventKind::burst_begin:
    case EventKind::burst_end:
    case EventKind::allocation_tick:
    case EventKind::allocation_sampled: return options_.with_allocations;
    case EventKind::surviving_ranges:
    case EventKind::moved_ranges:
    case EventKind::generation_range: return options_.with_survivors;
    default: return true;
  }
}

void MemoryPass::on_event(const nettrace::Event& event) {
  const EventKind kind = kinds_(*event.type);
  PayloadCursor payload(event, header_.pointer_size);
  now_ = header_.since_start(event.ticks);
  switch (kind) {
    case EventKind::other:
      if (finalizers_stuck_for() >= kSecond) on_sighting(Sighting::finalizer_running, event);
      break;
    case EventKind::assembly_load: on_sighting(Sighting::assembly_loaded, event); break;
    case EventKind::thread_creating: on_sighting(Sighting::thread_started, event); break;
    case EventKind::gc_settings: on_facts({.heap_limit = payload.u64()}); break;
    case EventKind::module_rundown: ++modules_listed_; break;
    case EventKind::rundown_complete: on_facts({.assemblies = std::exchange(modules_listed_, 0)}); break;
    case EventKind::burst_begin: gaps_.begin_burst(now_); break;
    case EventKind::burst_end: {
      const auto length = payload.fixed<Nanos>();
      const bool is_regular = payload.byte() != 0;
      gaps_.end_burst(length, is_regular);
      if (!is_regular) gaps_.finish(now_);
      break;
    }
    case EventKind::heap_graph_mark: watch_ended_ = now_; break;
    case EventKind::allocation_tick:
    case EventKind::allocation_sampled: on_allocation(kind, event); break;
    case EventKind::gc_triggered: collections_.on_triggered(namer_.look_up(event.stack, now_)); break;
    case EventKind::sampling_scale:
      if (const auto scale = payload.fixed<double>(); scale >= 1 && scale <= kMaxSamplingScale) {
        sampling_scale_ = scale;
      }
      break;
    default:
      namer_.follow(kind, event, now_);
      if (watch_ended_ != kForever) break;
      collections_.on_event(kind, payload, now_);
      if (survivors_) survivors_->on_event(kind, payload);
  }
}

void MemoryPass::on_collection(const Collection& collection, const StackHandle& stack) {
  heap_bytes_ = collection.heap_bytes;
  emit(collection, stack);
  gaps_.add(collection, stack);
}

void MemoryPass::on_sighting(Sighting what, const nettrace::Event& event) {
  if (watch_ended_ == kForever) emit(NamingQueue::Seen{now_, what}, namer_.look_up(event.stack, now_));
}

void MemoryPass::on_facts(const RuntimeFacts& facts) {
  for (const NamingQueue& queue : queues_) queue.sink().on_facts(facts);
}

void MemoryPass::on_allocation(EventKind kind, const nettrace::Event& event) {
  const auto allocation = parse_allocation(kind, PayloadCursor(event, header_.pointer_size));
  if (!allocation || watch_ended_ != kForever) return;
  const Sample sample{.time = now_,
                      .type = intern_type(allocation->type),
                      .bytes = static_cast<std::uint64_t>(allocation->bytes * sampling_scale_)};
  const StackHandle stack = namer_.look_up(event.stack, now_);
  emit(sample, stack);
  gaps_.add(sample, stack);
  if (survivors_) survivors_->on_allocation(allocation->address, sample, stack);
}

TextId MemoryPass::intern_type(Bytes name) {
  const std::size_t hash = std::hash<std::string_view>{}(as_text(name));
  if (const auto known = types_.find(hash); known != types_.end()) return known->second;
  if (types_.size() == kMaxTypes) return TextId::none;
  return types_[hash] = stacks_.intern_text(demangle_type(utf16_to_utf8(name)));
}

void MemoryPass::emit(const NamingQueue::Record& record, const StackHandle& stack) {
  for (NamingQueue& queue : queues_) queue.add(record, stack, now_);
}

void MemoryPass::on_lost(std::uint64_t events) {
  for (const NamingQueue& queue : queues_) queue.sink().on_lost(now_, events);
}

void MemoryPass::advance_to(Nanos time) {
  time = std::min(time, watch_ended_);
  now_ = std::max(now_, time);
  reached_ = std::max(reached_, time);
  gaps_.advance_to(time);
  for (NamingQueue& queue : queues_) {
    queue.release(time);
    queue.sink().on_covered(0, std::max<Nanos>(time, 0));
  }
}

void MemoryPass::finish() {
  gaps_.finish(reached_);
  if (survivors_ && survivors_->saw_ranges()) survivors_->finish();
  for (NamingQueue& queue : queues_) queue.release_all();
}

}  // namespace longpole::dotnet
