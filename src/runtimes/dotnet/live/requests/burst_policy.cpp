#include "runtimes/dotnet/live/requests/burst_policy.h"

#include <algorithm>

namespace longpole::dotnet {
namespace {

constexpr Nanos kCpuSamplePeriod = 3 * kMillisecond;

constexpr double kRequestsWithStacks = 50;
constexpr Nanos kLongestStackBurst = 700 * kMillisecond;
// Deep stacks cost far more than a count of requests can foresee.
constexpr Nanos kMostForStackBurst = 60 * kMillisecond;
// Events are seen this much after they happen.
constexpr Nanos kTimeToSeeRequests = 500 * kMillisecond;

constexpr Nanos kSamplerBurst = 1200 * kMillisecond;
constexpr Nanos kRestBetweenSamplerBursts = 800 * kMillisecond;
constexpr Nanos kBlockingRemembered = 2 * kSecond;

}  // namespace

// Requests that pile up wait for something that began before them all, such as the await of a semaphore's
// holder. If the first of them came before the burst, that await had no stack.
bool StackBurst::shows_cause_of(const Request& request, std::span<const Request> slow) const {
  return start <= request.start && request.end <= end &&
         std::ranges::none_of(slow, [&](const Request& other) {
           return other.endpoint == request.endpoint && other.start < start && request.start < other.end;
         });
}

void BurstPolicy::note_blocking() {
  blocked_until_ = std::max(blocked_until_, sessions_.now() + kBlockingRemembered);
}

void BurstPolicy::steer(double requests_per_second, bool has_budget) {
  const SamplingNeeds::Found found = needs_.take_found();
  if (!has_budget) {
    flows_.stop_stacks();
    flows_.stop_sampler();
    stop_cpu_sampling();
    return;
  }
  steer_stacks(found.slow, requests_per_second);
  steer_samplers(found);
}

void BurstPolicy::steer_stacks(const std::vector<Request>& slow, double requests_per_second) {
  for (const Request& request : slow) {
    const bool had_stacks = std::ranges::any_of(
        stack_bursts_, [&](const StackBurst& burst) { return burst.shows_cause_of(request, slow); });
    if (had_stacks) caught_.insert(request.endpoint);
    uncaught_.insert(request.endpoint);
  }
  std::erase_if(uncaught_, [this](EndpointId each) { return caught_.contains(each); });

  const Nanos now = sessions_.now();
  const Nanos cost = sessions_.merger().usage().burst_cpu;
  if (flows_.is_taking_stacks() && cost - cost_before_stacks_ > kMostForStackBurst) {
    flows_.stop_stacks();
    stack_bursts_.back().end = std::min(stack_bursts_.back().end, now);
  }
  if (!stack_bursts_.empty() && (uncaught_.empty() || now < stack_bursts_.back().end + kTimeToSeeRequests))
    return;
  if (const Nanos length = flows_.take_stacks(kRequestsWithStacks, requests_per_second, kLongestStackBurst);
      length > 0) {
    stack_bursts_.push_back({now, now + length});
    cost_before_stacks_ = cost;
    uncaught_.clear();
  }
}

void BurstPolicy::steer_samplers(const SamplingNeeds::Found& found) {
  const Nanos now = sessions_.now();
  has_computation_ = has_computation_ || found.has_computation;
  if (found.has_blocking) note_blocking();
  // The runtime's sampler shows computation too, so one of the two is enough.
  if (flows_.is_sampler_on()) {
    stop_cpu_sampling();
  } else if (has_computation_ && !threads_.is_sampling() && threads_.start_sampling(kCpuSamplePeriod)) {
    needs_.set_cpu_sampled_from(now);
  } else if (has_computation_ && !threads_.is_sampling() &&
             (found.has_computation || next_sampler_burst_ == 0)) {
    threads_.warn_of_refusal(warnings_);
    note_blocking();
  }
  if (now >= blocked_until_ || now < next_sampler_burst_) return;
  flows_.start_sampler(kSamplerBurst);
  next_sampler_burst_ = now + kSamplerBurst + kRestBetweenSamplerBursts;
}

void BurstPolicy::stop_cpu_sampling() {
  if (threads_.is_sampling()) threads_.stop_sampling();
  needs_.set_cpu_sampled_from(kForever);
}

void BurstPolicy::on_window_end() {
  stop_cpu_sampling();
  next_sampler_burst_ = 0;
}

}  // namespace longpole::dotnet
