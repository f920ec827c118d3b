#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtimes/go/order/event_orderer.h"
#include "runtimes/go/order/trace_pass.h"
#include "runtimes/go/wire/reader.h"

namespace longpole::go {

// Decodes and orders each generation once, and shows its events to any number of passes.
class Sequencer final : public go_trace::GenerationSink {
 public:
  // With no pass, it only checks the order of events and keeps the clock. `on_generation` may be empty.
  explicit Sequencer(std::vector<std::unique_ptr<TracePass>> passes = {},
                     std::function<void(Nanos)> on_generation = {});
  explicit Sequencer(std::unique_ptr<TracePass> pass);

  void replay(const go_trace::Generation& generation) override;
  void restart() override;
  // One capture ends, and the next of the same process follows after a short gap.
  void pause();
  // Comes once, after the last generation.
  void finish();

  [[nodiscard]] const TraceClock& clock() const { return passes_.front()->clock(); }
  [[nodiscard]] std::uint64_t cpu_samples() const { return cpu_samples_; }

 private:
  void show(const EventRun& run);

  std::vector<std::unique_ptr<TracePass>> passes_;
  std::function<void(Nanos)> on_generation_;
  EventOrderer orderer_;
  std::vector<SparseEvent> sparse_;
  std::uint64_t cpu_samples_ = 0;
};

}  // namespace longpole::go
