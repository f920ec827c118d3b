// Rides along with the pass that finds requests, so that one reading of a trace gives several answers.
#pragma once

#include "base/time.h"
#include "model/stacks.h"
#include "runtimes/go/order/trace_clock.h"
#include "runtimes/go/wire/event_cursor.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go {

class Passenger {
 public:
  Passenger() = default;
  Passenger(const Passenger&) = delete;
  Passenger& operator=(const Passenger&) = delete;
  virtual ~Passenger() = default;

  static constexpr bool is_collector_event(go_trace::Type type) {
    using go_trace::Type;
    return type == Type::HeapAlloc || type == Type::GCBegin || type == Type::GCEnd ||
           type == Type::STWBegin || type == Type::STWEnd;
  }

  // Comes once for each of the traces that are pooled.
  virtual void begin_trace() {}
  virtual void begin_generation(const go_trace::Generation& generation, const TraceClock& clock) = 0;
  virtual void on_collector_event(go_trace::Type type, go_trace::Arguments arguments, Nanos time) = 0;
  // The stack is in the table of the pass that carries this.
  virtual void on_cpu_sample(StackId /*stack*/) {}
  // Comes every few thousand events.
  virtual void advance_to(Nanos now) = 0;
  // The trace ends or breaks off here.
  virtual void break_off(Nanos now) = 0;
  // One capture ends, and the next follows after a short gap.
  virtual void pause(Nanos now) { break_off(now); }
};

}  // namespace longpole::go
