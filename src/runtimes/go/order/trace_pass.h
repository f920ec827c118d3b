#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtimes/go/order/event_run.h"
#include "runtimes/go/order/trace_clock.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

// The collector's events and the CPU samples are a small part of a trace, and some passes need no others.
// Such a pass gets them from a pass that reads every event, which saves it a loop of its own.
struct SparseEvent {
  const Word* words = nullptr;  // In the run that is being shown.
  Nanos time = 0;
};

constexpr bool is_sparse(go_trace::Type type) {
  using go_trace::Type;
  return type == Type::HeapAlloc || type == Type::GCBegin || type == Type::GCEnd || type == Type::STWBegin ||
         type == Type::STWEnd;
}

// One pass over a trace's ordered events, for some purpose. A Sequencer drives it, and ObserverPass
// implements it.
class TracePass {
 public:
  TracePass() = default;
  TracePass(const TracePass&) = delete;
  TracePass& operator=(const TracePass&) = delete;
  virtual ~TracePass() = default;

  [[nodiscard]] virtual bool wants_details() const = 0;
  [[nodiscard]] virtual bool wants_only_sparse_events() const = 0;
  [[nodiscard]] virtual const TraceClock& clock() const = 0;

  // `first_ticks` is empty if the generation has no event.
  virtual void begin_generation(const go_trace::Generation& generation,
                                std::optional<std::uint64_t> first_ticks) = 0;
  // Adds the run's sparse events to `sparse`, unless that is null.
  virtual void show(const EventRun& run, std::vector<SparseEvent>* sparse) = 0;
  // Called in place of show(), with the clock of the pass that found the sparse events.
  virtual void show_sparse(const EventRun& run, std::span<const SparseEvent> sparse,
                           const TraceClock& clock) = 0;
  virtual void end_generation() = 0;
  // The trace ends or breaks off here, so no state carries over.
  virtual void break_off() = 0;
  // One capture ends, and the next of the same process follows after a short gap.
  virtual void pause() = 0;
  // Comes once, at the very end.
  virtual void finish() = 0;
};

// A pass that only keeps the clock.
std::unique_ptr<TracePass> keep_time();

}  // namespace longpole::go
