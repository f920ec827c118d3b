#include "runtimes/dotnet/live/sampling_budget.h"

#include <algorithm>

#include "base/hash.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kShortestBurst = 5 * kMillisecond;
constexpr SamplingBudget::Burst kProbe{20 * kMillisecond, 6};
// The runtime notices a stop when it next sends a batch.
constexpr Nanos kLongestStop = 100 * kMillisecond;
// What may be saved up, and what may be overdrawn before a burst is cut short.
constexpr Nanos kMaxCredit = 40 * kMillisecond;
constexpr Nanos kMaxDebt = 20 * kMillisecond;

Nanos scaled(Nanos time, double factor) {
  return static_cast<Nanos>(static_cast<double>(time) * factor);
}

// A cycle is a burst and its pause. It is the shortest that leaves two thirds of the budget for samples, and
// is varied so that bursts do not fall in step with a job on a timer.
Nanos cycle_length(Nanos overhead, std::uint64_t burst) {
  const Nanos usual = scaled(overhead, 3 / SamplingBudget::kCpuShare);
  return scaled(usual, 0.7 + 0.6 * static_cast<double>(scramble(burst) % 1000) / 1000);
}

}  // namespace

SamplingBudget::Burst SamplingBudget::start(Nanos now) {
  earn(now);
  const Nanos cycle = cycle_length(overhead_, bursts_);
  const Nanos income = scaled(cycle, kCpuShare);
  const bool is_in_debt = credit_ < -kMaxDebt;
  if (bursts_++ == 0) {
    burst_ = kProbe;
  } else if (cost_rate_ <= kCpuShare && !is_in_debt) {
    burst_ = {kForever, 1};
  } else {
    // A debt is paid off slowly: one long pause would leave a few samples standing for too much.
    const Nanos allowance = std::clamp(income + credit_ / 2, 2 * income / 3, income + income / 4) - overhead_;
    const double affordable =
        static_cast<double>(allowance) / static_cast<double>(cycle) / std::max(cost_rate_, 1e-6);
    // An early burst is paid for in advance, so it is kept short.
    const double duty =
        std::clamp(now < next_start_ ? affordable / 2 : affordable, 1e-4, is_in_debt ? 0.02 : 0.8);
    burst_ = {std::max(scaled(cycle, duty), kShortestBurst), 1 / duty};
  }
  started_at_ = now;
  borrowed_until_ = std::max(now, next_start_);
  burst_cost_ = 0;
  burst_samples_ = 0;
  spend(kSessionCost);
  return burst_;
}

void SamplingBudget::on_sample(std::size_t frames) {
  const Nanos cost = cost_of_sample(frames);
  burst_cost_ += cost;
  ++burst_samples_;
  spend(cost);
}

bool SamplingBudget::is_overspent(Nanos now) {
  earn(now);
  // A timed burst was planned with the debt in mind, so only an unexpectedly high cost cuts it short.
  return credit_ < -kMaxDebt && (burst_.length == kForever || burst_cost_ > 2 * kMaxDebt);
}

bool SamplingBudget::end(Nanos now, Nanos time_on) {
  earn(now);
  time_on_ += time_on;
  cost_rate_ = static_cast<double>(burst_cost_) / static_cast<double>(std::max(time_on, kShortestBurst));
  next_start_ = borrowed_until_ + scaled(time_on, burst_.scale);

  const Nanos time_stopping = std::clamp<Nanos>(now - started_at_ - time_on, 0, kLongestStop);
  const Nanos discarded =
      scaled(kDiscardedSampleCost * static_cast<Nanos>(burst_samples_),
             static_cast<double>(time_stopping) / static_cast<double>(std::max(time_on, kShortestBurst)));
  overhead_ = 2 * kSessionCost + discarded;
  const bool needs_reset = next_start_ - now > kLongestStop;
  spend(discarded + (needs_reset ? kSessionCost : 0));
  return needs_reset;
}

void SamplingBudget::earn(Nanos now) {
  credit_ = std::min(credit_ + scaled(now - earned_until_, kCpuShare), kMaxCredit);
  earned_until_ = now;
}

void SamplingBudget::spend(Nanos cost) {
  credit_ -= cost;
  spent_ += cost;
}

}  // namespace longpole::dotnet
