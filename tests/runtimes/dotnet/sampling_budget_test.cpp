#include "runtimes/dotnet/live/sampling_budget.h"

#include <gtest/gtest.h>

#include <functional>
#include <optional>

#include "runtimes/dotnet/live/sessions/rundown_schedule.h"

namespace longpole::dotnet {
namespace {

struct Simulated {
  double cpu_share = 0;
  double share_on = 0;
  double estimate_over_truth = 0;
};

// A millisecond at a time. As in a real process, samples arrive in batches 100 ms apart, and so does a stop.
Simulated simulate(Nanos duration, std::size_t frames,
                   const std::function<double(Nanos)>& samples_per_second) {
  SamplingBudget budget;
  std::optional<SamplingBudget::Burst> burst;
  Nanos started = 0;
  Nanos stops = 0;
  double truth = 0;
  double estimate = 0;
  double unsent = 0;
  for (Nanos now = 0; now < duration; now += kMillisecond) {
    if (!burst && now >= budget.next_start()) {
      burst = budget.start(started = now);
      stops = burst->length == kForever ? duration - 200 * kMillisecond : now + burst->length;
    }
    const double samples = samples_per_second(now) / 1000;
    truth += samples;
    if (!burst) continue;
    if (now < stops) {
      unsent += samples;
      estimate += samples * burst->scale;
    }
    if (now == started || (now - started) % (100 * kMillisecond) != 0) continue;
    for (; unsent >= 1; --unsent) budget.on_sample(frames);
    if (now >= stops) {
      budget.end(now, stops - started);
      burst.reset();
    } else if (budget.is_overspent(now)) {
      stops = now;
    }
  }
  const auto share = [duration](Nanos time) {
    return static_cast<double>(time) / static_cast<double>(duration);
  };
  return {share(budget.spent()), share(budget.time_on()), estimate / truth};
}

TEST(SamplingBudget, StaysWithinOnePercentAndEstimatesWellAtAnyRateAndDepth) {
  for (const double rate : {100.0, 900.0, 4000.0, 20'000.0, 80'000.0}) {
    for (const std::size_t frames : {5, 100}) {
      SCOPED_TRACE(testing::Message() << rate << " a second, " << frames << " frames");
      const Simulated result = simulate(120 * kSecond, frames, [rate](Nanos) { return rate; });
      EXPECT_LT(result.cpu_share, 0.01);
      EXPECT_NEAR(result.estimate_over_truth, 1, 0.15);
    }
  }
}

TEST(SamplingBudget, ASlowAllocatorIsSampledThroughout) {
  EXPECT_GT(simulate(30 * kSecond, 10, [](Nanos) { return 300; }).share_on, 0.95);
}

TEST(SamplingBudget, SpikesAfterCalmDoNotBreakIt) {
  const Simulated result =
      simulate(600 * kSecond, 20, [](Nanos now) { return now / (7 * kSecond) % 2 == 0 ? 0 : 40'000; });
  EXPECT_LT(result.cpu_share, 0.01);
  EXPECT_NEAR(result.estimate_over_truth, 1, 0.3);
}

TEST(RundownSchedule, ACostlyRundownIsNotRepeatedSoon) {
  RundownSchedule schedule;
  Nanos busy = 0;
  for (Nanos now = 0; now < 86'400 * kSecond; now += kSecond) {
    if (!schedule.allows(now)) continue;
    busy += 5 * kSecond;
    schedule.on_rundown(now += 5 * kSecond, 5 * kSecond);
  }
  EXPECT_GT(busy, 10 * kSecond);
  EXPECT_LT(busy, 900 * kSecond);
}

}  // namespace
}  // namespace longpole::dotnet
