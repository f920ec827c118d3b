#include <gmock/gmock.h>

#include "support/dotnet_script.h"

namespace longpole {
namespace {

using testing::ElementsAre;

class Collections : public testing::Test {
 protected:
  Collections() { script.rundown({{0x100, "App::A"}, {0x200, "App::B"}}); }

  DotnetScript script;
};

TEST_F(Collections, ReasonsAreKeptApart) {
  for (const std::uint32_t reason : {0, 0, 0, 4, 4, 1}) script.collect({0x100}, {.reason = reason});
  const auto answer = script.memory();
  const JsonValue& rows = answer["gc_triggers"];
  EXPECT_THAT(rows_of(rows, "count"), ElementsAre("App.A=3", "App.A=2", "App.A=1"));
  EXPECT_STREQ(rows[0]["reason"].GetString(), "small_allocation");
  EXPECT_STREQ(rows[1]["reason"].GetString(), "large_allocation");
  EXPECT_STREQ(rows[2]["reason"].GetString(), "induced");
}

TEST_F(Collections, ABackgroundOneCountsOnceWithItsCompanionAndOnlyItsPausesArePauses) {
  script.suspend();
  script.trigger({0x100});
  const std::uint32_t background = script.start({.generation = 2}, true);
  script.end(script.start({.generation = 1}), {});
  script.restart();
  script.wait(kSecond);
  script.collect({0x200}, {});
  script.suspend(6);
  script.wait(5 * kMillisecond);
  script.restart();
  script.wait(kSecond);
  script.end(background, {});

  const auto answer = script.memory();
  EXPECT_EQ(answer["collections"].GetInt(), 3);
  EXPECT_EQ(answer["full_collections"].GetInt(), 1);
  EXPECT_THAT(rows_of(answer["gc_triggers"], "count"), ElementsAre("App.A=1", "App.B=1"));
  EXPECT_NEAR(answer["pause_ns"].GetDouble(), 5e6, 1e5);
}

TEST_F(Collections, TheProfilersSuspensionsAreNoPartOfThem) {
  script.suspend(0);
  script.wait(kSecond);
  script.suspend();
  script.trigger({0x100});
  const std::uint32_t number = script.start({});
  script.restart();  // The profiler's, logged late.
  script.wait(3 * kMillisecond);
  script.end(number, {});
  script.restart();
  EXPECT_NEAR(script.memory()["pause_ns"].GetDouble(), 3e6, 1e5);
}

TEST_F(Collections, OneCutByEitherEndOfTheTraceIsLeftOut) {
  script.end(0, {});
  script.restart();
  script.collect({0x100}, {});
  script.suspend();
  script.trigger({0x200});
  script.start({});
  EXPECT_THAT(rows_of(script.memory()["gc_triggers"], "count"), ElementsAre("App.A=1"));
}

TEST_F(Collections, TheFirstDoesNotCountWhatWasAllocatedBeforeTheTrace) {
  for (const std::uint64_t bytes : {900, 30, 4}) script.collect({0x100}, {.young_bytes = bytes});
  EXPECT_EQ(script.memory()["allocated_bytes"].GetInt(), 34);
}

TEST_F(Collections, ASampleInABurstStandsForThePauseAfterIt) {
  script.allocate({0x100}, 1000);
  script.sampling_scale(8);
  script.allocate({0x200}, 1000);
  EXPECT_THAT(rows_of(script.memory()["allocations"], "bytes"), ElementsAre("App.B=8000", "App.A=1000"));
}

TEST_F(Collections, ARandomSampleIsWeightedByItsChance) {
  script.sample({0x100}, 24);
  script.sample({0x200}, 10'000'000);
  EXPECT_THAT(rows_of(script.memory()["allocations"], "bytes"),
              ElementsAre("App.B=10000000", "App.A=102412"));
}

}  // namespace
}  // namespace longpole
