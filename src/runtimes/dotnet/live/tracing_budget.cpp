#include "runtimes/dotnet/live/tracing_budget.h"

#include <algorithm>
#include <cmath>

namespace longpole::dotnet {
namespace {

// What each costs the service, in nanoseconds of CPU.
constexpr double kEventWithStack = 7'000;
constexpr double kFramesIncluded = 20;
constexpr double kFurtherFrame = 200;
constexpr double kEventWithoutStack = 1'500;
constexpr double kCountedRequest = 12'000;
constexpr double kWindowSetup = 20'000'000;
constexpr double kRundown = 200'000'000;
// First estimates, used until a window has measured the real cost.
constexpr double kTracedRequest = 100'000;
constexpr double kSplitRequest = 50'000;
constexpr double kUsualPausedShare = 0.12;

// A service has room, and is traced throughout, if it uses at most this share of its CPUs or quota, events
// take at most --max-overhead of them, its pauses are within the two limits below, and its request rate
// holds. With that much room, tracing costs CPU but no throughput.
constexpr double kRoomyShareOfCores = 0.6;
// Past this share of the cores in events, a window is stopped so that the next can be split.
constexpr double kMostForWholeStacks = 0.1;
// The sampler may pause a service with room for this share of the time, and for less in long pauses.
constexpr double kMostPausedWithRoom = 0.5;
constexpr double kMostStalledWithRoom = 0.2;
constexpr std::uint64_t kRequestsForARate = 100;
constexpr double kClearlyLess = 0.65;
constexpr double kMostLost = 0.9;
// The estimates are rough, so only this much of the budget is planned for.
constexpr double kMargin = 0.8;
constexpr double kPreferredWindow = 1e9;

double per_time(double amount, Nanos elapsed) {
  return amount / static_cast<double>(std::max<Nanos>(elapsed, 1));
}

}  // namespace

TracingBudget::TracingBudget(Terms terms, Usage probe) : terms_(terms) {
  const double rate = per_time(static_cast<double>(probe.requests), probe.elapsed);
  const double used = per_time(static_cast<double>(probe.cpu), probe.elapsed);
  const auto expected = [&](double each) {
    return Load{used + rate * each, rate * each, kUsualPausedShare, 0, rate};
  };
  if (probe.requests >= kRequestsForARate) untraced_ = {.cores_used = used, .request_rate = rate};
  is_split_ = terms.can_split && loss_under(expected(kTracedRequest)) > 0;
  load_ = expected(is_split_ ? kSplitRequest : kTracedRequest);
  cpu_ = static_cast<double>(probe.requests) * kCountedRequest;
  lost_ = loss_under({used, rate * kCountedRequest, 0, 0, rate}) * static_cast<double>(probe.elapsed);
}

// A service can be saturated far below its CPU limit, by its neighbours or by a lock. Tracing then makes it
// serve fewer requests for the same CPU time, whereas a fall in traffic would lower both.
double TracingBudget::slowdown_under(Load load) const {
  const bool is_slowed = load.request_rate < kClearlyLess * untraced_.request_rate &&
                         load.cores_used >= kClearlyLess * untraced_.cores_used;
  return is_slowed ? 1 - load.request_rate / untraced_.request_rate : 0;
}

double TracingBudget::loss_under(Load load) const {
  const double slowdown = slowdown_under(load);
  const bool has_room = slowdown == 0 && load.paused_share <= kMostPausedWithRoom &&
                        load.stalled_share <= kMostStalledWithRoom &&
                        load.event_cores <= terms_.max_overhead * terms_.cores &&
                        load.cores_used <= kRoomyShareOfCores * terms_.cores;
  if (has_room) return 0;
  const double in_events =
      load.event_cores > 0 ? load.event_cores / std::max(load.cores_used, load.event_cores) : 0;
  return std::min(kMostLost, std::max(slowdown, 1 - (1 - in_events) * (1 - load.paused_share)));
}

// The budget that remains. A busy service also pays for the final rundown, which takes one of its cores.
double TracingBudget::left() const {
  const double rundown = kRundown / std::max(terms_.cores, 1.0);
  return kMargin * terms_.max_overhead * static_cast<double>(terms_.duration) - lost_ - rundown;
}

std::optional<TracingBudget::Window> TracingBudget::plan(Nanos now) {
  const Nanos remaining = terms_.duration - now;
  if (windows_ > 0 && (windows_ == kMaxWindows || remaining < kShortestWindow)) return std::nullopt;
  const double loss = loss_under(load_);
  is_split_ = is_split_ || (terms_.can_split && loss > 0);
  runs_to_end_ = loss == 0 || terms_.max_overhead >= 1 || loss * static_cast<double>(remaining) <= left();
  Window window{now, remaining, is_split_};
  if (!runs_to_end_) {
    const double affordable = left() / loss;
    const double count =
        std::clamp<double>(std::round(affordable / kPreferredWindow), 1, kMaxWindows - windows_);
    window.length = static_cast<Nanos>(std::max(0.0, affordable / count - kWindowSetup / loss));
    if (windows_ > 0 && window.length < 2 * kShortestWindow) return std::nullopt;
    window.length = std::min(std::max(window.length, kShortestWindow), remaining);
    // Windows are spread evenly. The first starts at once, since it shows what tracing really costs.
    if (windows_ > 0)
      window.start += std::max<Nanos>(0, remaining / static_cast<Nanos>(count) - window.length);
    lost_ += kWindowSetup;
    allowed_ = lost_ + loss * static_cast<double>(window.length);
  }
  ++windows_;
  return window;
}

void TracingBudget::on_traced(Usage usage) {
  const auto with_stacks = static_cast<double>(usage.events_with_stacks);
  const double further_frames =
      std::max(0.0, static_cast<double>(usage.frames) - kFramesIncluded * with_stacks);
  const double events = with_stacks * kEventWithStack + further_frames * kFurtherFrame +
                        static_cast<double>(usage.events_without_stacks) * kEventWithoutStack;
  const auto paused = static_cast<double>(std::min(usage.paused, usage.elapsed));
  const Load load{per_time(static_cast<double>(usage.cpu), usage.elapsed), per_time(events, usage.elapsed),
                  per_time(paused, usage.elapsed),
                  std::min(1.0, per_time(static_cast<double>(usage.stalled), usage.elapsed)),
                  per_time(static_cast<double>(usage.requests), usage.elapsed)};
  // Events come in batches, so a short stretch says little about the next.
  const double weight = std::min(1.0, per_time(static_cast<double>(usage.elapsed), kSecond / 2));
  load_ = {std::lerp(load_.cores_used, load.cores_used, weight),
           std::lerp(load_.event_cores, load.event_cores, weight),
           std::lerp(load_.paused_share, load.paused_share, weight),
           std::lerp(load_.stalled_share, load.stalled_share, weight),
           std::lerp(load_.request_rate, load.request_rate, weight)};
  was_ever_busy_ = was_ever_busy_ || loss_under(load_) > 0;
  if (loss_under(load_) > 0) lost_ += loss_under(load) * static_cast<double>(usage.elapsed);
  cpu_ += events + paused;
  paused_ += paused;
}

bool TracingBudget::must_stop(Nanos now) const {
  const double loss = loss_under(load_);
  // Deep stacks cost far more than the probe could foresee. Stop, so that the next window can be
  // split and skip most stacks.
  if (terms_.can_split && !is_split_ && loss > 0 && load_.event_cores > kMostForWholeStacks * terms_.cores)
    return true;
  if (loss == 0 || terms_.max_overhead >= 1) return false;
  if (!runs_to_end_) return lost_ > allowed_;
  // A short burst of work need not end the window, so it may use half of the remaining budget.
  return loss * static_cast<double>(terms_.duration - now) > left() && lost_ > left();
}

TracingCost TracingBudget::cost(Nanos elapsed) const {
  const double rundown = was_ever_busy_ ? kRundown / std::max(terms_.cores, 1.0) : 0;
  return {.duration = std::max<Nanos>(elapsed, 1),
          .throughput_lost = std::min(1.0, per_time(lost_ + rundown, elapsed)),
          .cores = per_time(cpu_ + kRundown, elapsed),
          .paused_share = std::min(1.0, per_time(paused_, elapsed)),
          .is_split = is_split_};
}

}  // namespace longpole::dotnet
