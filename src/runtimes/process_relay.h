// Passes the evidence of a process's memory to the sinks of a live watch.
#pragma once

#include <algorithm>

#include "host/memory/memory_monitor.h"
#include "model/memory_query.h"

namespace longpole {

// As a sink, it only listens for the passing of time.
class ProcessRelay final : public MemorySink {
 public:
  ProcessRelay(const std::optional<Process>& process, MemoryGauge gauge, MemorySinks sinks)
      : monitor_(process, std::move(gauge)), sinks_(sinks) {}

  void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> /*start*/) override {}
  void on_collection(const Collection& collection) override {
    monitor_.note_live_heap(collection.heap_bytes);
  }
  void on_covered(Nanos /*from*/, Nanos until) override {
    if (until < next_relay_) return;
    next_relay_ = until + std::clamp(until / kRelaysInWatchSoFar, kSecond, kLongestWait);
    relay();
  }

  [[nodiscard]] const MemoryMonitor& monitor() const { return monitor_; }

  // Call it before anything that takes memory in the service, such as listing its methods.
  void stop() {
    monitor_.stop();
    monitor_.read_gauge();
  }

  // Returns all the evidence, for saving.
  ProcessEvidence finish() {
    relay();
    ProcessEvidence evidence = monitor_.evidence();
    sinks_.patient.on_process(evidence);
    return evidence;
  }

 private:
  static constexpr Nanos kRelaysInWatchSoFar = 10;
  static constexpr Nanos kLongestWait = 10 * kSecond;

  void relay() {
    if (sinks_.prompt != nullptr) sinks_.prompt->on_process(monitor_.take_new());
  }

  MemoryMonitor monitor_;
  MemorySinks sinks_;
  Nanos next_relay_ = kSecond;
};

}  // namespace longpole
