#include "analysis/memory/memory_ranking.h"

#include <gtest/gtest.h>

#include <functional>

#include "base/error.h"
#include "runtimes/dotnet/traits.h"
#include "runtimes/go/traits.h"

namespace longpole {
namespace {

constexpr std::uint64_t kMegabyte = 1'000'000;

class Memory : public testing::Test {
 protected:
  Memory() { ranking.begin(dotnet::kTraits, WallTime{}); }

  StackId call(std::string_view name, StackId caller = {}) {
    return stacks.intern({caller, stacks.intern_function(name, "", Owner::user)});
  }
  // One collection a second, each after a megabyte was allocated.
  void collect(int count, const std::function<std::uint64_t(int)>& megabytes_at) {
    for (int second = 0; second < count; ++second) {
      ranking.on_collection({.time = second * kSecond,
                             .reason = GcReason::small_allocation,
                             .heap_bytes = megabytes_at(second) * kMegabyte,
                             .allocated_bytes = kMegabyte});
    }
  }
  MemoryReport finish() { return ranking.finish(warnings); }

  StackTable stacks;
  Warnings warnings;
  MemoryRanking ranking{stacks, {}};
};

TEST_F(Memory, AFunctionIsOneRowWithItsHeaviestStack) {
  const StackId heavy = call("f", call("b"));
  ranking.on_allocation({.stack = call("g"), .bytes = 40});
  ranking.on_allocation({.stack = call("f", call("a")), .bytes = 25});
  ranking.on_allocation({.stack = heavy, .bytes = 35});
  const MemoryReport report = finish();
  ASSERT_EQ(report.allocations.size(), 2);
  EXPECT_EQ(report.allocations[0].stack, heavy);
  EXPECT_DOUBLE_EQ(report.allocations[0].share, 0.6);
}

TEST_F(Memory, GapsBetweenRecordingsAreNotRecordedTimeAndOverlapsCountOnce) {
  ranking.on_covered(0, 10 * kSecond);
  for (const Nanos start : {3600 * kSecond, 4 * kSecond}) {
    ranking.begin(dotnet::kTraits, WallTime{start});
    ranking.on_covered(0, 10 * kSecond);
  }
  const MemoryReport report = finish();
  EXPECT_EQ(report.until - report.from, 3610 * kSecond);
  EXPECT_EQ(report.recorded, 24 * kSecond);
}

TEST_F(Memory, RecordingsWithoutAWallClockAddUp) {
  MemoryRanking timeless(stacks, {});
  for (const Nanos length : {3 * kSecond, 4 * kSecond}) {
    timeless.begin(go::kTraits, std::nullopt);
    timeless.on_covered(0, length);
  }
  EXPECT_EQ(timeless.finish(warnings).recorded, 7 * kSecond);
}

TEST_F(Memory, SamplesAreStretchedToTheCollectorsTotal) {
  collect(100, [](int) { return 1; });
  ranking.on_allocation({.stack = call("f"), .bytes = 80 * kMegabyte});
  EXPECT_EQ(finish().allocations[0].bytes, 100 * kMegabyte);
  EXPECT_FALSE(warnings.has(Warning::trigger_stacks_only));
}

TEST_F(Memory, ButNotOverASpikeThatTheyMissed) {
  collect(100, [](int) { return 1; });
  ranking.on_allocation({.stack = call("f"), .bytes = 10 * kMegabyte});
  EXPECT_EQ(finish().allocations[0].bytes, 10 * kMegabyte);
  EXPECT_TRUE(warnings.has(Warning::sampling_missed));
}

TEST_F(Memory, TriggerStacksAloneSayWhatTheyCannotProve) {
  collect(3, [](int) { return 1; });
  EXPECT_TRUE(finish().allocated_is_lower_bound);
  EXPECT_TRUE(warnings.has(Warning::trigger_stacks_only));
  EXPECT_TRUE(warnings.has(Warning::few_samples));
}

TEST_F(Memory, ASteadyClimbIsGrowthAndNoJump) {
  collect(100'000, [](int second) { return 100 + 3 * second; });
  const MemoryReport report = finish();
  EXPECT_NEAR(report.heap_growth_bytes_per_s, 3e6, 1);
  EXPECT_LE(report.heap.size(), HeapHistory::kMaxSteps);
  EXPECT_FALSE(report.jump);
}

TEST_F(Memory, ASawtoothIsNoJump) {
  collect(100, [](int second) { return 100 + 50 * (second % 8); });
  EXPECT_FALSE(finish().jump);
}

TEST_F(Memory, AJumpIsFoundWhereItHappened) {
  collect(100, [](int second) { return (second >= 60 ? 900 : 100) + second % 3; });
  const HeapJump jump = finish().jump.value();
  EXPECT_GT(jump.from, 59 * kSecond);
  EXPECT_LT(jump.from, 60 * kSecond);
  EXPECT_GE(jump.until, 60 * kSecond);
  EXPECT_LE(jump.until - jump.from, 3 * kSecond);
}

TEST_F(Memory, ARestartIsNoTrend) {
  collect(10, [](int) { return 900; });
  ranking.begin(dotnet::kTraits, WallTime{60 * kSecond});
  collect(10, [](int) { return 100; });
  EXPECT_EQ(finish().heap_growth_bytes_per_s, 0);
}

TEST_F(Memory, AWindowOutsideTheRecordingIsRefused) {
  MemoryRanking late(stacks, {.since = Moment{60 * kSecond}});
  late.begin(dotnet::kTraits, WallTime{});
  late.on_covered(0, 10 * kSecond);
  EXPECT_THROW((void)late.finish(warnings), Error);
}

}  // namespace
}  // namespace longpole
