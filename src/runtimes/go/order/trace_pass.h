#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "runtimes/go/order/event_run.h"
#include "runtimes/go/order/trace_clock.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

// One pass over a trace's ordered events, for some purpose. A Sequencer drives it, and ObserverPass
// implements it.
class TracePass {
 public:
  TracePass() = default;
  TracePass(const TracePass&) = delete;
  TracePass& operator=(const TracePass&) = delete;
  virtual ~TracePass() = default;

  // Passes that differ in this cannot share a sequencer.
  [[nodiscard]] virtual bool wants_threads() const = 0;
  [[nodiscard]] virtual const TraceClock& clock() const = 0;

  // `first_ticks` is empty if the generation has no event.
  virtual void begin_generation(const go_trace::Generation& generation,
                                std::optional<std::uint64_t> first_ticks) = 0;
  virtual void show(const EventRun& run) = 0;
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
