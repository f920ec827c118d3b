// Decides, while `latency` traces, when to pay for more than the names of awaits:
//
//   stacks of awaits      at the start, and again until a slow request of each endpoint has had them
//   the kernel's sampler  once requests are seen to lose time on a thread
//   the runtime's sampler in bursts, while that time is not computation or the kernel refuses
#pragma once

#include <set>
#include <span>
#include <vector>

#include "runtimes/dotnet/live/requests/flow_tracing.h"
#include "runtimes/dotnet/live/requests/sampling_needs.h"
#include "runtimes/dotnet/live/requests/thread_watch.h"

namespace longpole::dotnet {

struct StackBurst {
  Nanos start = 0;
  Nanos end = 0;

  // `slow` has the slow requests that ended at about the same time.
  [[nodiscard]] bool shows_cause_of(const Request& request, std::span<const Request> slow) const;
};

class BurstPolicy {
 public:
  BurstPolicy(SessionSet& sessions, FlowTracing& flows, ThreadWatch& threads, SamplingNeeds& needs,
              Warnings& warnings)
      : sessions_(sessions), flows_(flows), threads_(threads), needs_(needs), warnings_(warnings) {}

  // For a service that is known to compute, or an answer that is to include profiles.
  void expect_computation() { has_computation_ = true; }
  void expect_blocking() { blocked_until_ = kForever; }

  void note_blocking();

  // Call it often while the flows are on. With no budget left, it ends the bursts and starts none.
  void steer(double requests_per_second, bool has_budget);
  void on_window_end();

 private:
  void steer_stacks(const std::vector<Request>& slow, double requests_per_second);
  void steer_samplers(const SamplingNeeds::Found& found);
  void stop_cpu_sampling();

  SessionSet& sessions_;
  FlowTracing& flows_;
  ThreadWatch& threads_;
  SamplingNeeds& needs_;
  Warnings& warnings_;

  std::vector<StackBurst> stack_bursts_;
  std::set<EndpointId> caught_;
  std::set<EndpointId> uncaught_;
  Nanos cost_before_stacks_ = 0;
  bool has_computation_ = false;
  Nanos blocked_until_ = 0;
  Nanos next_sampler_burst_ = 0;
};

}  // namespace longpole::dotnet
