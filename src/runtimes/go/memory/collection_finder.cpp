#include "runtimes/go/memory/collection_finder.h"

#include <algorithm>
#include <utility>

#include "base/inline.h"
#include "runtimes/go/order/observer.h"
#include "runtimes/go/symbols/symbols.h"
#include "runtimes/go/traits.h"

namespace longpole::go {
namespace {

using go_trace::Type;

GcReason reason_of(StackId stack, const StackTable& stacks) {
  for (StackId at = stack; at != StackId::none; at = stacks.caller(at)) {
    if (stacks.name(at) == "runtime.GC") return GcReason::induced;
    if (stacks.name(at) == "runtime.forcegchelper") return GcReason::periodic;
  }
  return stack == StackId::none ? GcReason::other : GcReason::allocation;
}

// A cycle is: GCBegin, a pause, marking, a second pause. Within the second pause, the heap's size drops to
// what was marked, and GCEnd follows.
class CollectionFinder final : public Observer<ScheduledGoroutine> {
 public:
  static constexpr bool kWantsOnlySparseEvents = true;

  CollectionFinder(StackTable& stacks, MemorySink& sink, std::optional<WallTime> assumed_start,
                   Warnings& warnings)
      : stacks_(stacks), symbols_(stacks, warnings), sink_(sink), assumed_start_(assumed_start) {}

  void begin_generation(const go_trace::Generation& generation, const TraceClock& clock) {
    if (generation_ == nullptr) sink_.begin(kTraits, clock.start() ? clock.start() : assumed_start_);
    generation_ = &generation;
  }

  LONGPOLE_INLINE void on_event(const Event<Goroutine>& event) {
    switch (event.type) {
      case Type::HeapAlloc: note_heap(event.arguments[0]); break;
      case Type::GCBegin: begin(event.time, event.arguments[1]); break;
      case Type::GCEnd: end_marking(); break;
      case Type::STWBegin: begin_pause(event.time, generation_->string(event.arguments[0])); break;
      case Type::STWEnd: end_pause(event.time); break;
      default: break;
    }
  }

  void on_progress(GoroutineTable<Goroutine>& /*alive*/, Nanos now) {
    sink_.on_covered(0, now);
    if (heap_) sink_.on_heap_size(now, *heap_);
  }

  // A cycle that is cut off is still reported, for its trigger. Its heap size is taken
  // from the previous cycle.
  void on_break(GoroutineTable<Goroutine>& /*alive*/, Nanos now) {
    if (open_ && !has_marked_) open_->heap_bytes = marked_.value_or(heap_.value_or(0));
    report(now);
    heap_.reset();
    paused_at_.reset();
  }

  // If the gap falls between two cycles, the heap's range is kept, so that the next cycle's
  // allocation is counted in full.
  void on_pause(GoroutineTable<Goroutine>& alive, Nanos now) {
    if (open_) on_break(alive, now);
  }

 private:
  void note_heap(std::uint64_t bytes) {
    if (!heap_) low_ = peak_ = bytes;
    heap_ = bytes;
    peak_ = std::max(peak_, bytes);
  }

  void begin(Nanos now, std::uint64_t stack_id) {
    report(now);
    const StackId stack = symbols_.load_one(*generation_, stack_id);
    open_ = {.time = now, .reason = reason_of(stack, stacks_), .is_full = true, .stack = stack};
  }

  void end_marking() {
    marked_ = heap_;
    has_marked_ = open_.has_value();
    if (open_) {
      open_->heap_bytes = heap_.value_or(0);
      open_->allocated_bytes = peak_ - low_;
    }
    low_ = peak_ = heap_.value_or(0);
  }

  void begin_pause(Nanos now, std::string_view reason) {
    paused_at_ = reason.starts_with("GC ") ? std::optional(now) : std::nullopt;
  }

  void end_pause(Nanos now) {
    if (open_ && paused_at_) open_->pause += now - *paused_at_;
    if (has_marked_) report(now);
  }

  void report(Nanos now) {
    has_marked_ = false;
    if (!open_) return;
    open_->duration = now - std::exchange(open_->time, now);
    sink_.on_collection(*open_);
    open_.reset();
  }

  StackTable& stacks_;
  Symbols symbols_;
  MemorySink& sink_;
  std::optional<WallTime> assumed_start_;
  const go_trace::Generation* generation_ = nullptr;

  std::optional<Collection> open_;
  bool has_marked_ = false;
  std::optional<Nanos> paused_at_;
  std::optional<std::uint64_t> heap_;
  std::optional<std::uint64_t> marked_;
  // The heap's range since the last cycle, which is what was allocated.
  std::uint64_t low_ = 0;
  std::uint64_t peak_ = 0;
};

}  // namespace

std::unique_ptr<TracePass> find_collections(StackTable& stacks, MemorySink& sink,
                                            std::optional<WallTime> assumed_start, Warnings& warnings) {
  return std::make_unique<ObserverPass<CollectionFinder>>(stacks, sink, assumed_start, warnings);
}

}  // namespace longpole::go
