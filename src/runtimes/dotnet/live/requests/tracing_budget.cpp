#include "runtimes/dotnet/live/requests/tracing_budget.h"

#include <algorithm>
#include <cmath>

namespace longpole::dotnet {
namespace {

// First estimates in nanoseconds of CPU, used until the real cost has been measured.
constexpr double kRequestWithStacks = 100'000;
constexpr double kRequestWithoutStacks = 20'000;
constexpr double kWindowSetup = 10'000'000;
constexpr double kRundown = 200'000'000;

// A service that uses at most this share of its CPUs or quota loses no throughput.
constexpr double kRoomyShareOfCores = 0.6;
constexpr std::uint64_t kRequestsForARate = 100;
constexpr double kClearlyLess = 0.65;
constexpr double kMostOverhead = 0.9;

// Costs are known a little late, so only this much of the budget is planned for.
constexpr double kMargin = 0.85;
constexpr double kMostForBursts = 0.3;
// A short capture cannot fit the rundown into its budget, and would have nothing left to trace with.
constexpr double kMostForRundown = 0.2;
constexpr double kPreferredWindow = 1e9;

double per_time(double amount, Nanos elapsed) {
  return amount / static_cast<double>(std::max<Nanos>(elapsed, 1));
}

}  // namespace

TracingBudget::TracingBudget(Terms terms, Usage probe) : terms_(terms) {
  const double rate = per_time(static_cast<double>(probe.tracing.requests), probe.elapsed);
  const double used = per_time(static_cast<double>(probe.cpu), probe.elapsed);
  if (probe.tracing.requests >= kRequestsForARate) untraced_ = {.cores_used = used, .request_rate = rate};
  const double expected = rate * (terms.with_stacks ? kRequestWithStacks : kRequestWithoutStacks);
  load_ = {used + expected, expected, rate};
  cpu_ = static_cast<double>(probe.tracing.steady_cpu);
  spent_ = cpu_ / cores_to_share(load_);
}

double TracingBudget::cores_to_share(Load load) const {
  return std::max({load.cores_used, load.event_cores, std::min(1.0, terms_.cores)});
}

// A service can be saturated far below its CPU limit, by its neighbours or by a lock. Tracing then makes it
// serve fewer requests for the same CPU time, whereas a fall in traffic would lower both.
double TracingBudget::slowdown_under(Load load) const {
  const bool is_slowed = load.request_rate < kClearlyLess * untraced_.request_rate &&
                         load.cores_used >= kClearlyLess * untraced_.cores_used;
  return is_slowed ? 1 - load.request_rate / untraced_.request_rate : 0;
}

double TracingBudget::overhead_under(Load load) const {
  return std::min(kMostOverhead, std::max(slowdown_under(load), load.event_cores / cores_to_share(load)));
}

bool TracingBudget::has_room(Load load) const {
  return slowdown_under(load) == 0 && load.cores_used <= kRoomyShareOfCores * terms_.cores;
}

double TracingBudget::left() const {
  return kMargin * whole() - spent_ - std::min(kRundown / cores_to_share(load_), kMostForRundown * whole());
}

bool TracingBudget::affords_bursts() const {
  return terms_.max_overhead >= 1 || spent_on_bursts_ < kMostForBursts * whole();
}

std::optional<TracingBudget::Window> TracingBudget::plan(Nanos now) {
  const Nanos remaining = terms_.duration - now;
  if (windows_ > 0 && (windows_ == kMaxWindows || remaining < kShortestWindow)) return std::nullopt;
  const double overhead = std::max(overhead_under(load_), 1e-6);
  runs_to_end_ = terms_.max_overhead >= 1 || overhead * static_cast<double>(remaining) <= left();

  Window window{now, remaining};
  if (!runs_to_end_) {
    const double affordable = left() / overhead;
    const bool is_most = 2 * affordable >= static_cast<double>(remaining);
    const double count =
        is_most ? 1
                : std::clamp<double>(std::round(affordable / kPreferredWindow), 1, kMaxWindows - windows_);
    window.length = static_cast<Nanos>(std::max(0.0, affordable / count - kWindowSetup / overhead));
    if (windows_ > 0 && window.length < 2 * kShortestWindow) return std::nullopt;
    window.length = std::min(std::max(window.length, kShortestWindow), remaining);
    // Windows are spread evenly. The first starts at once, since it shows what tracing really costs.
    if (windows_ > 0)
      window.start += std::max<Nanos>(0, remaining / static_cast<Nanos>(count) - window.length);
    spent_ += kWindowSetup;
    allowed_ = spent_ + overhead * static_cast<double>(window.length);
  }
  ++windows_;
  return window;
}

void TracingBudget::on_traced(Usage usage) {
  const TracingUsage& tracing = usage.tracing;
  const Load load{per_time(static_cast<double>(usage.cpu), usage.elapsed),
                  per_time(static_cast<double>(tracing.steady_cpu), usage.elapsed),
                  per_time(static_cast<double>(tracing.requests), usage.elapsed)};
  // Events come in batches, so a short stretch says little about the next.
  const double weight =
      std::min(1.0, per_time(static_cast<double>(usage.elapsed), is_measured_ ? kSecond : kSecond / 4));
  is_measured_ = true;
  load_ = {std::lerp(load_.cores_used, load.cores_used, weight),
           std::lerp(load_.event_cores, load.event_cores, weight),
           std::lerp(load_.request_rate, load.request_rate, weight)};

  const auto paused = static_cast<double>(std::min(tracing.paused, usage.elapsed));
  const double on_bursts = std::max(static_cast<double>(tracing.burst_cpu) / cores_to_share(load_), paused);
  const double on_flows = std::max(slowdown_under(load_) * static_cast<double>(usage.elapsed),
                                   static_cast<double>(tracing.steady_cpu) / cores_to_share(load_));
  spent_ += on_flows + on_bursts;
  spent_on_bursts_ += on_bursts;
  allowed_ += on_bursts;
  if (!has_room(load_)) throughput_lost_ += on_flows + on_bursts;
  cpu_ += static_cast<double>(tracing.steady_cpu + tracing.burst_cpu);
  paused_ += paused;
}

bool TracingBudget::must_stop(Nanos now) const {
  if (terms_.max_overhead >= 1) return false;
  if (!runs_to_end_) return spent_ > allowed_ || left() < 0;
  // A short burst of work need not end the window, so it may use half of the budget. Where most of the
  // remaining time can be traced, one long window is better than two.
  const double needed = overhead_under(load_) * static_cast<double>(terms_.duration - now);
  return left() < 0 || (needed > 2 * left() && spent_ > left());
}

TracingCost TracingBudget::cost(Nanos elapsed, Nanos rundown) const {
  const double lost_to_rundown =
      throughput_lost_ > 0 ? static_cast<double>(rundown) / std::max(terms_.cores, 1.0) : 0;
  return {.duration = std::max<Nanos>(elapsed, 1),
          .throughput_lost = std::min(1.0, per_time(throughput_lost_ + lost_to_rundown, elapsed)),
          .cores = per_time(cpu_ + static_cast<double>(rundown), elapsed),
          .paused_share = std::min(1.0, per_time(paused_, elapsed)),
          .is_split = !terms_.with_stacks};
}

}  // namespace longpole::dotnet
