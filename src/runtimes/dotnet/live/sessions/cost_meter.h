// Measures what one session costs the process, from the times in its own events.
//
// The process's CPU clock cannot tell: its load varies by more than tracing adds. But events mostly come in
// runs with no work between them, as when a chain of awaits unwinds. The time between those is what one event
// takes to raise, on that machine and with those stacks.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "runtimes/dotnet/walk/recent_map.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {

struct TracingUsage {
  Nanos steady_cpu = 0;  // For the sessions that stay on.
  Nanos burst_cpu = 0;   // For samples, and for bursts of stacks.
  Nanos paused = 0;      // With all threads stopped by the runtime's sampler.
  std::uint64_t requests = 0;

  [[nodiscard]] TracingUsage since(const TracingUsage& before) const {
    return {steady_cpu - before.steady_cpu, burst_cpu - before.burst_cpu, paused - before.paused,
            requests - before.requests};
  }
};

class CostMeter {
 public:
  CostMeter(TracingUsage& total, bool is_burst) : total_(total), is_burst_(is_burst) {}

  // Each thread's events must come in order.
  void on_event(const nettrace::Event& event, Nanos time);
  // Adds the cost of the events since the last call to the total.
  void settle();
  [[nodiscard]] nettrace::Ticks last_request_stop() const { return last_request_stop_; }

 private:
  static constexpr std::size_t kBuckets = 64;

  void time_sampler(const nettrace::Event& event, RequestEvent kind, Nanos time);
  [[nodiscard]] Nanos pace();

  TracingUsage& total_;
  bool is_burst_;
  RequestEvents kinds_;
  PerType<bool> is_managed_;
  RecentMap<ThreadId, Nanos> last_times_;
  std::array<std::uint32_t, kBuckets> gaps_{};  // Four buckets for each doubling.
  nettrace::Ticks last_request_stop_ = 0;
  std::uint64_t unsettled_ = 0;
  bool has_stacks_ = false;
  ThreadId sampler_thread_{};
  std::optional<Nanos> paused_since_;
};

}  // namespace longpole::dotnet
