#include "runtimes/dotnet/memory/collection_tracker.h"

#include <utility>

#include "base/utf16.h"

namespace longpole::dotnet {
namespace {

constexpr std::uint32_t kBackgroundType = 1;
// The bits of a collection's reasons that mean: the machine's memory is nearly all in use, the heap is
// compacted because it is, this is the last try before an OutOfMemoryException, or the hard limit is near.
constexpr std::uint32_t kShortOfMemory = 1U << 3 | 1U << 9 | 1U << 10 | 1U << 12 | 7U << 21;

GcReason reason_of(std::uint32_t code) {
  switch (code) {
    case 0:
    case 5: return GcReason::small_allocation;
    case 4:
    case 6: return GcReason::large_allocation;
    case 1:
    case 7:
    case 10:
    case 17: return GcReason::induced;
    case 2:
    case 9:
    case 11:
    case 13: return GcReason::low_memory;
    default: return GcReason::other;
  }
}

std::uint64_t growth(std::uint64_t from, std::uint64_t to) {
  return to > from ? to - from : 0;
}

std::uint64_t read_object_bytes(PayloadCursor& payload) {
  const std::uint64_t size = payload.pointer();
  const std::uint64_t free_listed = payload.pointer();
  return growth(free_listed + payload.pointer(), size);
}

}  // namespace

std::optional<GcStart> parse_gc_start(PayloadCursor payload) {
  const GcStart start{payload.u32(), payload.u32(), reason_of(payload.u32()),
                      payload.u32() == kBackgroundType};
  return payload.ok() ? std::optional(start) : std::nullopt;
}

void CollectionTracker::on_event(EventKind kind, PayloadCursor payload, Nanos time) {
  switch (kind) {
    case EventKind::suspend_begin: on_suspend(payload, time); break;
    case EventKind::gc_start:
      if (const auto start = parse_gc_start(payload)) on_start(*start, time);
      break;
    case EventKind::heap_history: on_heap_history(payload); break;
    case EventKind::gc_end: on_end(payload, time); break;
    case EventKind::heap_stats: on_heap_stats(payload, time); break;
    case EventKind::committed_usage: on_committed_usage(payload); break;
    case EventKind::finalizers_end:
      finalizers_queued_ = 0;
      finalizers_since_.reset();
      break;
    case EventKind::restart_end: on_restart(time); break;
    default: break;
  }
}

void CollectionTracker::on_suspend(PayloadCursor payload, Nanos time) {
  // The sampling profiler and debuggers suspend the runtime too.
  const std::uint32_t reason = payload.u32();
  if (reason != kSuspendForGc && reason != kSuspendForGcPreparation) return;
  if (blocking_ && blocking_->has_ended) on_restart(time);
  suspended_at_ = time;
}

void CollectionTracker::on_start(const GcStart& start, Nanos time) {
  pass_on(blocking_);
  if (start.number != last_number_ + 1) left_by_last_.reset();
  last_number_ = start.number;
  if (!suspended_at_) suspended_at_ = time;

  Open open{.number = start.number, .start = *suspended_at_, .stack = std::exchange(trigger_, {})};
  open.collection = {.reason = start.reason,
                     .generation = start.generation,
                     .is_full = start.generation >= kOldestGeneration,
                     .is_background = start.is_background};
  if (!start.is_background && background_) {
    background_->had_blocking_inside = true;
    if (background_just_started_ && !open.stack) {
      open.stack = background_->stack;
      open.collection.shares_trigger = true;
    }
  }
  background_just_started_ = start.is_background;
  (start.is_background ? background_ : blocking_) = std::move(open);
}

std::optional<CollectionTracker::Open>& CollectionTracker::innermost() {
  return blocking_ && !blocking_->has_heap_size ? blocking_ : background_;
}

void CollectionTracker::on_heap_history(PayloadCursor payload) {
  std::optional<Open>& open = innermost();
  payload.skip_runtime_id();
  payload.skip_pointers(6);
  payload.take(8);  // Efficiency, and the generation that each reason asked for.
  const std::uint32_t reasons = payload.u32();
  payload.take(12);  // Mechanisms, and the heap's index.
  payload.skip_pointers(1);
  const std::uint32_t generations = payload.u32();
  if (!open) return;
  open->collection.is_short_of_memory |= (reasons & kShortOfMemory) != 0;

  Fresh before = open->before.value_or(Fresh{});
  for (std::uint32_t generation = 0; generation < generations && payload.ok(); ++generation) {
    const std::uint64_t bytes_before = read_object_bytes(payload);
    const std::uint64_t bytes_after = read_object_bytes(payload);
    payload.skip_pointers(4);
    if (generation > 0 && generation <= kOldestGeneration) continue;
    (generation == 0 ? before.small : before.large) += bytes_before;
    (generation == 0 ? open->after.small : open->after.large) += bytes_after;
  }
  if (payload.ok()) open->before = before;
}

void CollectionTracker::on_end(PayloadCursor payload, Nanos time) {
  const std::uint32_t number = payload.u32();
  for (std::optional<Open>* open : {&blocking_, &background_}) {
    if (!*open || (*open)->number != number) continue;
    (*open)->has_ended = true;
    (*open)->collection.time = time;
  }
}

// The event has several kinds, each with a name. Its figures are: in use, to be given back, free in a heap,
// free for any heap, and the collector's own tables.
void CollectionTracker::on_committed_usage(PayloadCursor payload) {
  if (read_utf16(payload) != "CommittedUsage") return;
  payload.take(6);  // A size and a version.
  std::uint64_t sum = 0;
  for (int figure = 0; figure < 4; ++figure) sum += payload.u64();
  if (payload.ok()) committed_bytes_ = sum;
}

void CollectionTracker::on_heap_stats(PayloadCursor payload, Nanos time) {
  const bool is_of_background = background_ && background_->has_ended;
  std::optional<Open>& open = is_of_background ? background_ : blocking_;
  if (!open || !open->has_ended || open->has_heap_size) return;

  Collection& collection = open->collection;
  for (int generation = 0; generation < 4; ++generation) {
    collection.heap_bytes += payload.u64();
    payload.u64();  // Promoted bytes.
  }
  open->has_heap_size = payload.ok();
  payload.u64();  // The bytes that are kept for finalizers.
  collection.finalizers_waiting = finalizers_queued_;
  finalizers_queued_ += payload.u64();
  if (finalizers_queued_ > 0 && !finalizers_since_) finalizers_since_ = time;
  payload.take(14);                        // Counts of handles.
  collection.heap_bytes += payload.u64();  // The pinned heap, from .NET 5.

  // A background collection's "before" sizes date from its start. If a blocking collection ran meanwhile,
  // those bytes are counted already.
  if (open->before && left_by_last_ && !open->had_blocking_inside) {
    collection.allocated_bytes =
        growth(left_by_last_->small, open->before->small) + growth(left_by_last_->large, open->before->large);
  }
  left_by_last_ = open->before ? std::optional(open->after) : std::nullopt;
  if (is_of_background) pass_on(background_);
}

void CollectionTracker::on_restart(Nanos time) {
  // A restart is logged after it lets the next suspension begin, so it can be the previous one's.
  if (blocking_ && !blocking_->has_ended) return;
  background_just_started_ = false;
  if (suspended_at_) {
    std::optional<Open>& paused_for = blocking_ ? blocking_ : background_;
    if (paused_for) paused_for->collection.pause += time - *suspended_at_;
  }
  suspended_at_.reset();
  if (blocking_) blocking_->collection.time = time;
  pass_on(blocking_);
}

void CollectionTracker::pass_on(std::optional<Open>& open) {
  if (open && open->has_heap_size) {
    open->collection.duration = open->collection.time - open->start;
    open->collection.committed_bytes = committed_bytes_;
    on_collection_(open->collection, open->stack);
  }
  open.reset();
}

}  // namespace longpole::dotnet
