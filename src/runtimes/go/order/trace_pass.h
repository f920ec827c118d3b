#pragma once

#include <cstdint>
#include <memory>

#include "runtimes/go/order/trace_clock.h"
#include "runtimes/go/wire/reader.h"

namespace longpole::go {

// One pass over a trace's generations, for some purpose.
class TracePass : public go_trace::GenerationSink {
 public:
  [[nodiscard]] virtual const TraceClock& clock() const = 0;
  [[nodiscard]] virtual std::uint64_t cpu_samples() const = 0;
  // One capture ends, and the next of the same process follows after a short gap.
  virtual void pause() = 0;
  // Comes once, after the last generation.
  virtual void finish() = 0;
};

// A pass that only checks the order of events and keeps the clock.
std::unique_ptr<TracePass> keep_time();

}  // namespace longpole::go
