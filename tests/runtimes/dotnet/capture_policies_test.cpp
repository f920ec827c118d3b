#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "analysis/latency/latency_collector.h"
#include "runtimes/dotnet/dotnet_runtime.h"
#include "runtimes/dotnet/live/memory_watch.h"
#include "runtimes/dotnet/live/profile_capture.h"
#include "runtimes/dotnet/live/requests/burst_policy.h"
#include "runtimes/dotnet/live/requests/request_capture.h"
#include "support/fake_transport.h"

namespace longpole::dotnet {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr Nanos kTenSeconds = 10 * kSecond;

// What `latency` does to a fake service, and what it then reads from its own file.
struct FakeLatency {
  explicit FakeLatency(const FakeTransport::Service& service) : fake(service) {
    Input input(record_requests(fake, {}, {}, {kNeverStop, warnings}), warnings);
    StackTable stacks;
    LatencyCollector collector(stacks, warnings, LatencyCollector::kDefaultSampleBytes);
    const TracingReport report = runtime().read(input, {.requests = {{collector, stacks, warnings}}}).tracing;
    cost = report.cost.value();
    windows = report.windows;
    EXPECT_EQ(fake.open_sessions(), 0);
  }

  [[nodiscard]] Warnings::Entry warning(std::string_view code) const {
    const std::vector<Warnings::Entry> all = warnings.entries();
    const auto found = std::ranges::find(all, code, &Warnings::Entry::code);
    return found == all.end() ? Warnings::Entry{} : *found;
  }

  FakeTransport fake;
  Warnings warnings;
  TracingCost cost;
  std::vector<TracedWindow> windows;
};

TEST(LatencyPolicy, SlowAwaitsNeedABurstOfStacksAndNoSampler) {
  const FakeLatency run({.slow_await = 80 * kMillisecond});
  EXPECT_TRUE(run.cost.is_unbroken && run.cost.is_split);
  EXPECT_THAT(run.fake.started, Not(Contains("sampler")));
  EXPECT_THAT(run.fake.started, Contains("stacks").Times(1));
  EXPECT_LT(run.fake.time_on("stacks"), kSecond);
  EXPECT_FALSE(run.warnings.has(Warning::cpu_sampler_refused));
}

TEST(LatencyPolicy, ABurstOfStacksMissesAPileUpThatBeganBeforeIt) {
  const StackBurst burst{.start = 100, .end = 400};
  const Request inside{.start = 120, .end = 180};
  const auto is_shown_beside = [&](const Request& other) {
    return burst.shows_cause_of(inside, std::array{other, inside});
  };
  EXPECT_FALSE(is_shown_beside({.start = 95, .end = 179}));
  EXPECT_TRUE(is_shown_beside({.start = 105, .end = 179}));
  EXPECT_TRUE(is_shown_beside({.start = 50, .end = 110}));
  EXPECT_TRUE(is_shown_beside({.endpoint = EndpointId{1}, .start = 95, .end = 179}));
  EXPECT_FALSE(burst.shows_cause_of({.start = 350, .end = 410}, {}));
}

TEST(LatencyPolicy, TimeOnAThreadFallsBackToBurstsOfTheSamplerAndSaysSoOnce) {
  const FakeLatency run({.slow_thread = 80 * kMillisecond});
  EXPECT_GT(run.fake.time_on("sampler"), kSecond);
  EXPECT_LT(run.fake.time_on("sampler"), kTenSeconds * 2 / 3);
  EXPECT_EQ(run.warning("cpu_sampler_refused").count, 1);
}

TEST(LatencyPolicy, ASamplerThatProvesCostlyIsNotStartedAgain) {
  const FakeLatency run({.slow_thread = 80 * kMillisecond, .sampler_pause = kMillisecond / 2});
  EXPECT_THAT(run.fake.started, Contains("sampler").Times(1));
  EXPECT_LE(run.cost.cores, 0.1);
}

TEST(LatencyPolicy, TheSameEventsOnASlowerMachineAreTracedInWindows) {
  const FakeLatency run({.event_cost = 50 * kMicrosecond});
  EXPECT_FALSE(run.cost.is_unbroken);
  EXPECT_LT(run.fake.time_on("flows"), kTenSeconds / 3);
  EXPECT_GT(run.cost.cores, 0.05);
  EXPECT_LE(run.cost.cores, 0.1);
}

TEST(LatencyPolicy, AWindowEndsWithTheEventsOfRequests) {
  const FakeLatency run({.other_events_outlast_requests = 300 * kMillisecond});
  ASSERT_EQ(run.windows.size(), 1);
  EXPECT_LE(run.windows.front().end - run.windows.front().start, run.fake.time_on("flows"));
}

TEST(LatencyPolicy, WithStacksThatCannotBeLeftOutItNamesTheVariable) {
  const FakeLatency run({.version = "8.0.0", .can_omit_stacks = false});
  EXPECT_FALSE(run.cost.is_split);
  EXPECT_THAT(run.fake.started, Not(Contains("stacks")));
  EXPECT_THAT(run.warning("stacks_stay_on").message, HasSubstr("DOTNET_EventPipeEnableStackwalk=1"));
}

TEST(ProfilePolicy, EndsEarlyOnlyIfTheSamplerCostsTooMuch) {
  for (const Nanos pause : {20 * kMicrosecond, 400 * kMicrosecond}) {
    FakeTransport fake({.sampler_pause = pause});
    Warnings warnings;
    record_samples(fake, SampledThing::threads, {}, {kNeverStop, warnings});
    const bool is_costly = pause > 100 * kMicrosecond;
    EXPECT_EQ(warnings.has(Warning::tracing_backed_off), is_costly);
    EXPECT_EQ(fake.time_on("sampler") < kTenSeconds / 4, is_costly);
    EXPECT_EQ(fake.open_sessions(), 0);
  }
}

struct NoMemorySink final : MemorySink {
  void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> /*start*/) override {}
  void on_collection(const Collection& /*collection*/) override {}
};

TEST(MemoryPolicy, SamplesInBurstsAndLeavesTheCodeSessionToTheLast) {
  FakeTransport fake({});
  Warnings warnings;
  StackTable stacks;
  NoMemorySink sink;
  const MemoryOrigin origin =
      watch_process_memory(fake, kTenSeconds, "", {}, stacks, {sink}, std::nullopt, {kNeverStop, warnings});
  EXPECT_THAT(origin.name, HasSubstr(".NET 10.0.0"));
  EXPECT_THAT(fake.started, Contains("allocations"));
  EXPECT_THAT(fake.started, Contains("rundown").Times(1));
  EXPECT_EQ(fake.ended.back(), "code");
}

}  // namespace
}  // namespace longpole::dotnet
