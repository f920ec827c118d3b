// Puts collections together from the runtime's events. A blocking one lies inside one suspension:
//
//   triggered  suspend  start  heap history (one a heap)  end  heap stats  restart
//
// A background one starts the same way, often with a blocking companion in the same suspension. It ends
// much later, after a pause of its own and any number of blocking collections.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "model/memory.h"
#include "runtimes/dotnet/symbols/stack_namer.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {

inline constexpr std::uint32_t kOldestGeneration = 2;

struct GcStart {
  std::uint32_t number = 0;
  std::uint32_t generation = 0;
  GcReason reason = GcReason::other;
  bool is_background = false;
};

std::optional<GcStart> parse_gc_start(PayloadCursor payload);

class CollectionTracker {
 public:
  // A collection whose start or end is missing from the events is never passed on.
  explicit CollectionTracker(std::function<void(const Collection&, const StackHandle&)> on_collection)
      : on_collection_(std::move(on_collection)) {}

  void on_triggered(StackHandle stack) { trigger_ = std::move(stack); }
  void on_event(EventKind kind, PayloadCursor payload, Nanos time);

  // Since when objects have waited for the finalizer thread without it emptying its queue.
  [[nodiscard]] std::optional<Nanos> finalizers_waiting_since() const { return finalizers_since_; }

 private:
  // Bytes in objects, in the generations that allocation goes to.
  struct Fresh {
    std::uint64_t small = 0;
    std::uint64_t large = 0;
  };
  struct Open {
    std::uint32_t number = 0;
    Nanos start = 0;
    Collection collection;
    StackHandle stack;
    std::optional<Fresh> before;
    Fresh after;
    bool has_ended = false;
    bool has_heap_size = false;
    bool had_blocking_inside = false;
  };

  void on_suspend(PayloadCursor payload, Nanos time);
  void on_start(const GcStart& start, Nanos time);
  void on_heap_history(PayloadCursor payload);
  void on_end(PayloadCursor payload, Nanos time);
  void on_heap_stats(PayloadCursor payload, Nanos time);
  void on_committed_usage(PayloadCursor payload);
  void on_restart(Nanos time);
  void pass_on(std::optional<Open>& open);
  std::optional<Open>& innermost();

  std::function<void(const Collection&, const StackHandle&)> on_collection_;
  StackHandle trigger_;
  std::optional<Nanos> suspended_at_;
  bool background_just_started_ = false;
  std::optional<Open> blocking_;
  std::optional<Open> background_;
  std::optional<Fresh> left_by_last_;
  std::uint32_t last_number_ = 0;
  std::uint64_t committed_bytes_ = 0;
  std::uint64_t finalizers_queued_ = 0;
  std::optional<Nanos> finalizers_since_;
};

}  // namespace longpole::dotnet
