#include "runtimes/dotnet/live/requests/tracing_budget.h"

#include <gtest/gtest.h>

#include <functional>
#include <vector>

namespace longpole::dotnet {
namespace {

constexpr Nanos kTick = 250 * kMillisecond;
constexpr Nanos kDuration = 60 * kSecond;

// What a service on two cores does in a second of being traced.
struct Service {
  double cores_used = 0;
  double requests = 0;
  double paused = 0.1;
  double stalled = 0;
  double frames_an_event = 10;

  [[nodiscard]] TracingBudget::Usage during(Nanos time) const {
    const double seconds = static_cast<double>(time) / kSecond;
    return {time,
            static_cast<Nanos>(cores_used * static_cast<double>(time)),
            static_cast<std::uint64_t>(15 * requests * seconds),
            0,
            static_cast<Nanos>(paused * seconds * kSecond),
            static_cast<Nanos>(stalled * seconds * kSecond),
            static_cast<std::uint64_t>(requests * seconds),
            static_cast<std::uint64_t>(15 * requests * seconds * frames_an_event)};
  }
};

constexpr Service kQuiet{0.3, 200};
constexpr Service kSaturated{2, 15'000};

struct Capture {
  std::vector<TracingBudget::Window> windows;
  Nanos traced = 0;
  TracingCost cost;
};

Capture simulate_tracing(const std::function<Service(Nanos)>& service, double max_overhead = 0.1,
                         bool can_split = false) {
  const Service probed = service(-1);
  TracingBudget budget({max_overhead, kDuration, 2, can_split}, probed.during(kTick));
  Capture capture;
  for (Nanos now = 0; const auto window = budget.plan(now);) {
    capture.windows.push_back(*window);
    now = window->start;
    for (const Nanos end = now + window->length; now < end;) {
      const Nanos step = std::min(kTick, end - now);
      budget.on_traced(service(now).during(step));
      now += step;
      capture.traced += step;
      if (budget.must_stop(now)) break;
    }
  }
  capture.cost = budget.cost(kDuration);
  return capture;
}

TEST(TracingBudget, AServiceWithRoomIsTracedThroughoutAndWhole) {
  const Capture capture = simulate_tracing([](Nanos) { return kQuiet; }, 0.1, true);
  EXPECT_EQ(capture.windows.size(), 1);
  EXPECT_EQ(capture.traced, kDuration);
  EXPECT_FALSE(capture.cost.is_split);
  EXPECT_EQ(capture.cost.throughput_lost, 0);
}

TEST(TracingBudget, DeepStacksCostMoreAndAreSoonLeftOut) {
  const Capture shallow = simulate_tracing([](Nanos) { return Service{0.5, 1200}; }, 0.1, true);
  EXPECT_EQ(shallow.traced, kDuration);
  const Capture deep = simulate_tracing([](Nanos) { return Service{0.5, 1200, 0.1, 0, 80}; }, 0.1, true);
  ASSERT_GE(deep.windows.size(), 2);
  EXPECT_FALSE(deep.windows[0].is_split);
  EXPECT_TRUE(deep.windows[1].is_split);
  EXPECT_GT(deep.cost.throughput_lost, 0);
}

TEST(TracingBudget, ASaturatedOneGetsWindowsSpreadOverTheWholeTime) {
  const Capture capture = simulate_tracing([](Nanos) { return kSaturated; }, 0.1, true);
  EXPECT_GE(capture.windows.size(), 4);
  EXPECT_GT(capture.windows.back().start, kDuration * 3 / 4);
  EXPECT_GT(capture.traced, kDuration / 20);
  EXPECT_LT(capture.traced, kDuration / 8);
  EXPECT_LE(capture.cost.throughput_lost, 0.1);
  EXPECT_TRUE(capture.cost.is_split);
}

TEST(TracingBudget, OneThatGetsBusyIsLetGo) {
  const Capture capture =
      simulate_tracing([](Nanos now) { return now < 10 * kSecond ? kQuiet : kSaturated; });
  EXPECT_LT(capture.traced, 10 * kSecond + kDuration / 8);
  EXPECT_LE(capture.cost.throughput_lost, 0.1);
}

TEST(TracingBudget, FewerRequestsForAsMuchCpuAreALossButFallingTrafficIsNot) {
  EXPECT_LT(simulate_tracing([](Nanos now) {
              return Service{0.4, now < 0 ? 1500.0 : 300.0};
            }).traced,
            kDuration / 8);
  EXPECT_EQ(simulate_tracing([](Nanos now) {
              return now < 0 ? Service{0.6, 1500} : kQuiet;
            }).traced,
            kDuration);
}

TEST(TracingBudget, TheSamplersPausesCostEvenAnIdleService) {
  EXPECT_LT(simulate_tracing([](Nanos) { return Service{0.9, 10, 0.8}; }).traced, kDuration / 8);
  EXPECT_LT(simulate_tracing([](Nanos) { return Service{0.2, 10, 0.4, 0.3}; }).traced, kDuration / 4);
}

TEST(TracingBudget, TheSmallestBudgetStillBuysOneWindowAndTheLargestBuysAll) {
  const Capture least = simulate_tracing([](Nanos) { return kSaturated; }, 0.0001);
  EXPECT_EQ(least.traced, TracingBudget::kShortestWindow);
  EXPECT_GT(least.cost.throughput_lost, 0.0001);
  EXPECT_EQ(simulate_tracing([](Nanos) { return kSaturated; }, 1).traced, kDuration);
}

}  // namespace
}  // namespace longpole::dotnet
