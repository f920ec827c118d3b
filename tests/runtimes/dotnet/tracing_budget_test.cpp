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
  double paused = 0;
  double cost_of_request = 100e-6;

  [[nodiscard]] TracingBudget::Usage during(Nanos time) const {
    const auto of_time = [time](double share) {
      return static_cast<Nanos>(share * static_cast<double>(time));
    };
    return {time,
            of_time(cores_used),
            {of_time(requests * cost_of_request), of_time(paused), of_time(paused),
             static_cast<std::uint64_t>(of_time(requests) / kSecond)}};
  }
};

constexpr Service kQuiet{0.3, 200};
constexpr Service kSaturated{2, 15'000};

struct Capture {
  std::vector<TracingBudget::Window> windows;
  Nanos traced = 0;
  TracingCost cost;
};

Capture simulate_tracing(const std::function<Service(Nanos)>& service, double max_overhead = 0.1) {
  const Service probed = service(-1);
  TracingBudget budget({max_overhead, kDuration, 2, true}, probed.during(kTick));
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
  capture.cost = budget.cost(kDuration, 0);
  return capture;
}

TEST(TracingBudget, AServiceWithRoomIsTracedThroughout) {
  const Capture capture = simulate_tracing([](Nanos) { return kQuiet; });
  EXPECT_EQ(capture.windows.size(), 1);
  EXPECT_EQ(capture.traced, kDuration);

  EXPECT_EQ(capture.cost.throughput_lost, 0);
}

TEST(TracingBudget, CostlyRequestsGetWindowsEvenWithCpuToSpare) {
  const Capture deep = simulate_tracing([](Nanos) { return Service{0.5, 100, 0, 2500e-6}; });
  EXPECT_GT(deep.traced, kDuration / 4);
  EXPECT_LE(deep.cost.cores, 0.1);
  EXPECT_EQ(deep.cost.throughput_lost, 0);
}

TEST(TracingBudget, ASaturatedOneGetsWindowsSpreadOverTheWholeTime) {
  const Capture capture = simulate_tracing([](Nanos) { return kSaturated; });
  EXPECT_GE(capture.windows.size(), 4);
  EXPECT_GT(capture.windows.back().start, kDuration * 3 / 4);
  EXPECT_GT(capture.traced, kDuration / 20);
  EXPECT_LT(capture.traced, kDuration / 8);
  EXPECT_LE(capture.cost.throughput_lost, 0.1);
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
  EXPECT_LT(simulate_tracing([](Nanos) { return Service{0.2, 10, 0.4}; }).traced, kDuration / 4);
}

TEST(TracingBudget, TheSmallestBudgetStillBuysOneWindowAndTheLargestBuysAll) {
  const Capture least = simulate_tracing([](Nanos) { return kSaturated; }, 0.0001);
  EXPECT_EQ(least.traced, TracingBudget::kShortestWindow);
  EXPECT_GT(least.cost.throughput_lost, 0.0001);
  EXPECT_EQ(simulate_tracing([](Nanos) { return kSaturated; }, 1).traced, kDuration);
}

}  // namespace
}  // namespace longpole::dotnet
