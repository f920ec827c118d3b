#include "runtimes/dotnet/live/sessions/cost_meter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

// The whole cost over the time that is measured, for the work that leaves no time in the trace: the first
// event of a run meets cold caches, and a thread sends each one on. docs/performance.md says how they were
// fitted.
constexpr double kCostOfPaceWithoutStacks = 3.2;
constexpr double kCostOfPaceWithStacks = 1.1;
constexpr double kCostOfPause = 1.5;

// The throw and the catch each have a start and a stop.
constexpr std::uint64_t kEventsOfAThrow = 4;

constexpr Nanos kShortestGap = 64;
// A longer gap is the service's own work.
constexpr Nanos kLongestGap = 200 * kMicrosecond;
constexpr std::uint32_t kGapsRemembered = 8192;
constexpr std::size_t kMaxMeteredThreads = 20'000;

Nanos times(Nanos time, double factor) {
  return static_cast<Nanos>(static_cast<double>(time) * factor);
}

// Four times the logarithm, rounded down, is the exponent of the fourth power.
std::size_t bucket_of(Nanos gap) {
  const auto bounded = static_cast<std::uint64_t>(std::max(gap, kShortestGap));
  const std::uint64_t square = bounded * bounded / kShortestGap;
  return std::bit_width(square * square / (kShortestGap * kShortestGap)) - 1;
}

}  // namespace

void CostMeter::on_event(const nettrace::Event& event, Nanos time) {
  const RequestEvent kind = kinds_(*event.type);
  const bool is_managed = is_managed_.get(*event.type, [](const nettrace::EventType& type) {
    return !type.provider.starts_with(kRuntimeProvider) && type.provider != kSampleProvider;
  });
  // The runtime raises these itself, with no gaps that show a pace, so they are priced as managed ones.
  if (kind == RequestEvent::exception_thrown) unsettled_ += kEventsOfAThrow;
  if (!is_managed) return time_sampler(event, kind, time);

  total_.requests += kind == RequestEvent::request_start ? 1 : 0;
  if (kind == RequestEvent::request_stop) last_request_stop_ = std::max(last_request_stop_, event.ticks);
  ++unsettled_;
  has_stacks_ = has_stacks_ || !event.stack.empty();
  if (last_times_.size() == kMaxMeteredThreads) last_times_.clear();
  const Nanos gap = time - std::exchange(last_times_[event.thread], time);
  if (gap > 0 && gap < kLongestGap) ++gaps_.at(bucket_of(gap));
}

// Times a pause from when all threads have stopped. Before that, the sampler may be waiting out a collection.
void CostMeter::time_sampler(const nettrace::Event& event, RequestEvent kind, Nanos time) {
  constexpr std::uint32_t kNotForCollector = 0;
  constexpr std::uint32_t kSuspendEnd = 8;
  constexpr std::uint32_t kRestartEnd = 3;
  if (kind == RequestEvent::suspend_begin &&
      ByteCursor(event.payload).fixed<std::uint32_t>() == kNotForCollector)
    sampler_thread_ = event.thread;
  if (kind != RequestEvent::other || event.thread != sampler_thread_) return;
  if (event.type->id == kSuspendEnd) paused_since_ = time;
  if (event.type->id != kRestartEnd || !paused_since_) return;
  const Nanos pause = std::clamp<Nanos>(time - *paused_since_, 0, kSecond);
  total_.paused += pause;
  total_.burst_cpu += times(pause, kCostOfPause);
  paused_since_.reset();
}

// The gap that a third of the recent ones are shorter than. Old ones fade, since the service's code can
// change.
Nanos CostMeter::pace() {
  const std::uint32_t count = std::accumulate(gaps_.begin(), gaps_.end(), 0U);
  if (count == 0) return 0;
  double left = count / 3.0;
  std::size_t bucket = 0;
  while (left > gaps_.at(bucket)) left -= gaps_.at(bucket++);
  const double place = static_cast<double>(bucket) + left / gaps_.at(bucket);
  if (count > kGapsRemembered) {
    for (std::uint32_t& each : gaps_) each /= 2;
  }
  return static_cast<Nanos>(kShortestGap * std::exp2(place / 4));
}

void CostMeter::settle() {
  if (unsettled_ == 0) return;
  const Nanos each = times(pace(), has_stacks_ ? kCostOfPaceWithStacks : kCostOfPaceWithoutStacks);
  (is_burst_ ? total_.burst_cpu : total_.steady_cpu) +=
      each * static_cast<Nanos>(std::exchange(unsettled_, 0));
}

}  // namespace longpole::dotnet
