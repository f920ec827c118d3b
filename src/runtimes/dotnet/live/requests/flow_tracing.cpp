#include "runtimes/dotnet/live/requests/flow_tracing.h"

#include <algorithm>
#include <array>

namespace longpole::dotnet {

// Requests come from the session that starts last and stops first, so none lacks its pauses.
void FlowTracing::start() {
  pauses_ = sessions_.start(pauses_session(options_.with_requests), SessionSet::Content::everything);
  sessions_.await_begin(pauses_);
  flows_ = sessions_.start(flows_session(options_), SessionSet::Content::everything);
}

void FlowTracing::stop_in(Nanos remaining) {
  sessions_.stop_in(flows_, remaining);
  for (const SessionId burst : {stacks_, sampler_}) {
    if (remaining == 0) sessions_.stop_in(burst, kMillisecond);
  }
  sessions_.stop_in(pauses_, remaining + 2 * kMillisecond);
}

bool FlowTracing::has_ended() const {
  return std::ranges::none_of(std::array{pauses_, flows_, stacks_, sampler_},
                              [this](SessionId each) { return sessions_.is_running(each); });
}

Nanos FlowTracing::take_stacks(double requests, double requests_per_second, Nanos longest) {
  constexpr Nanos kShortestBurst = 5 * kMillisecond;
  if (options_.with_stacks || is_taking_stacks() || !sessions_.may_start_extras()) return 0;
  const auto length = std::clamp(static_cast<Nanos>(requests / std::max(requests_per_second, 1.0) * kSecond),
                                 kShortestBurst, longest);
  stacks_ = sessions_.start(await_stacks_session(), SessionSet::Content::burst, length);
  return length;
}

void FlowTracing::start_sampler(Nanos length) {
  if (!is_sampler_on() && sessions_.may_start_extras())
    sampler_ = sessions_.start(sampler_session(), SessionSet::Content::burst, length);
}

void FlowTracing::sample_for(Nanos length) {
  sessions_.stop_in(sampler_, length);
  start_sampler(length);
}

}  // namespace longpole::dotnet
