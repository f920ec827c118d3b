// The extra sessions that explain requests, for `latency` and for the recorder alike.
#pragma once

#include "runtimes/dotnet/live/requests/request_sessions.h"
#include "runtimes/dotnet/live/sessions/session_set.h"

namespace longpole::dotnet {

class FlowTracing {
 public:
  FlowTracing(SessionSet& sessions, FlowOptions options) : sessions_(sessions), options_(options) {}

  void start();
  [[nodiscard]] bool has_begun() const { return sessions_.has_begun(flows_) && sessions_.has_begun(pauses_); }
  [[nodiscard]] bool is_on() const { return sessions_.is_running(flows_) && sessions_.is_running(pauses_); }
  // Moves the end of all its sessions to `remaining` from now. Bursts that would end sooner still do.
  void stop_in(Nanos remaining);
  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] SessionId flows() const { return flows_; }

  // Takes the stacks of the awaits of about this many requests, and returns how long that lasts. It does
  // nothing, and returns zero, if awaits have stacks anyway or are being given them.
  Nanos take_stacks(double requests, double requests_per_second, Nanos longest);
  void stop_stacks() { sessions_.stop_in(stacks_, 0); }
  [[nodiscard]] bool is_taking_stacks() const { return sessions_.is_running(stacks_); }

  void start_sampler(Nanos length);
  // The same, but a sampler that is on stays on for that long.
  void sample_for(Nanos length);
  void stop_sampler() { sessions_.stop_in(sampler_, 0); }
  [[nodiscard]] bool is_sampler_on() const { return sessions_.is_running(sampler_); }
  [[nodiscard]] bool has_sampler_begun() const { return sessions_.has_begun(sampler_); }

 private:
  SessionSet& sessions_;
  FlowOptions options_;
  SessionId pauses_{};
  SessionId flows_{};
  SessionId stacks_{};
  SessionId sampler_{};
};

}  // namespace longpole::dotnet
