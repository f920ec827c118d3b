// Decides when allocation sampling is on, so that it costs a .NET process less than 1% of a core.
//
//   on ▇▇▇······▇▇▇······▇▇▇······     scale 3: a burst and its pause take three times as long as the burst
//
// The pause after a burst is made to fit the time that it really ran. A process that allocates slowly is
// sampled without a break.
#pragma once

#include <cstdint>

#include "base/time.h"

namespace longpole::dotnet {

class SamplingBudget {
 public:
  // The estimated CPU time that the process spends; docs/performance.md says how it was measured.
  static constexpr Nanos kSampleCost = 8 * kMicrosecond;
  static constexpr Nanos kFrameCost = 250;
  static constexpr Nanos kSessionCost = 2700 * kMicrosecond;
  static constexpr Nanos kDiscardedSampleCost = 3 * kMicrosecond;  // See reset_session().
  // Under the promised 1%, since costs are known only a tenth of a second late.
  static constexpr double kCpuShare = 0.0085;

  struct Burst {
    Nanos length = 0;  // kForever: until is_overspent().
    double scale = 1;
  };

  static Nanos cost_of_sample(std::size_t frames) {
    return kSampleCost + kFrameCost * static_cast<Nanos>(frames);
  }

  // Times count from the attach, and never go back.
  [[nodiscard]] Nanos next_start() const { return next_start_; }
  // Whether the next burst may start before its time. It then takes that time's place.
  [[nodiscard]] bool allows_early_start(Nanos now) const { return now >= borrowed_until_; }
  Burst start(Nanos now);
  void on_sample(std::size_t frames);
  // Whether the running burst should stop now.
  [[nodiscard]] bool is_overspent(Nanos now);
  // Ends a burst. Returns whether the pause is long enough to be worth a reset session, and
  // if so charges its cost.
  bool end(Nanos now, Nanos time_on);

  [[nodiscard]] Nanos spent() const { return spent_; }
  [[nodiscard]] Nanos time_on() const { return time_on_; }

 private:
  void earn(Nanos now);
  void spend(Nanos cost);

  Burst burst_;
  std::uint64_t bursts_ = 0;
  Nanos started_at_ = 0;
  Nanos burst_cost_ = 0;
  std::uint64_t burst_samples_ = 0;
  Nanos overhead_ = 0;    // A burst's cost, apart from its samples.
  double cost_rate_ = 0;  // The share of a core used while sampling is on.
  Nanos next_start_ = 0;
  Nanos borrowed_until_ = 0;  // When the last burst was due, or began if that was later.
  Nanos credit_ = 0;
  Nanos earned_until_ = 0;
  Nanos spent_ = 0;
  Nanos time_on_ = 0;
};

}  // namespace longpole::dotnet
