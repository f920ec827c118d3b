#include <gmock/gmock.h>

#include "support/dotnet_script.h"

namespace longpole {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;
using Range = DotnetScript::Range;

// Each generation has 0x1000 bytes.
constexpr std::uint64_t kYoung = 0x10000, kMiddle = 0x20000, kOld = 0x30000, kLarge = 0x40000;
constexpr std::uint64_t kKeep = 0x100, kDrop = 0x200;

class Survivors : public testing::Test {
 protected:
  Survivors() { script.rundown({{kKeep, "App::Keep"}, {kDrop, "App::Drop"}}); }

  static DotnetScript::Gc gc(std::uint32_t generation, std::vector<Range> survivors) {
    return {.generation = generation,
            .generations = {{0, {kYoung, 0x1000}},
                            {1, {kMiddle, 0x1000}},
                            {2, {kOld, 0x1000}},
                            {3, {kLarge, 0x1000}}},
            .survivors = std::move(survivors)};
  }
  void collect(std::uint32_t generation, std::vector<Range> survivors) {
    script.collect({kDrop}, gc(generation, std::move(survivors)));
  }
  std::uint32_t start_background() {
    script.suspend();
    const std::uint32_t number = script.start(gc(2, {}), true);
    script.restart();
    return number;
  }

  DotnetScript script;
};

TEST_F(Survivors, AreFollowedAsTheyMove) {
  script.allocate({kKeep}, 10, kYoung + 0x48);
  script.allocate({kDrop}, 300, kYoung + 0x50);
  script.allocate({kDrop}, 300, kYoung + 0x400);
  collect(0, {{kYoung + 0x40, 0x20, kMiddle}});
  collect(0, {});
  collect(1, {{kMiddle + 0x8, 0x8, kOld}});
  collect(1, {});
  const auto answer = script.memory({"--leaks"});
  EXPECT_THAT(rows_of(answer["retained"], "bytes"), ElementsAre("App.Keep=10"));
  EXPECT_THAT(warning_codes(answer), Contains("retention_unconfirmed"));
}

TEST_F(Survivors, AFullCollectionConfirmsOrFreesThem) {
  script.allocate({kKeep}, 10, kYoung);
  script.allocate({kKeep}, 7, kYoung + 8);
  collect(0, {{kYoung, 16, kMiddle}});
  collect(1, {{kMiddle, 16, kOld}});
  collect(2, {{kOld, 8}});
  const auto answer = script.memory({"--leaks"});
  EXPECT_THAT(rows_of(answer["retained"], "confirmed_bytes"), ElementsAre("App.Keep=10"));
  EXPECT_THAT(rows_of(answer["retained"], "freed_bytes"), ElementsAre("App.Keep=7"));
  EXPECT_THAT(warning_codes(answer), Not(Contains("retention_unconfirmed")));
}

TEST_F(Survivors, YoungOnesCountAsTheirEldersFared) {
  script.allocate({kKeep}, 10, kYoung);
  script.allocate({kDrop}, 300, kYoung + 8);
  collect(0, {{kYoung, 16, kMiddle}});
  collect(1, {{kMiddle, 8, kOld}});
  script.allocate({kKeep}, 10, kYoung);
  script.allocate({kDrop}, 300, kYoung + 8);
  collect(0, {{kYoung, 16, kMiddle}});
  EXPECT_THAT(rows_of(script.memory({"--leaks"})["retained"], "bytes"), ElementsAre("App.Keep=20"));
}

TEST_F(Survivors, StandForNoMoreThanTheirGenerationHolds) {
  for (std::uint64_t round = 0; round < 4; ++round) {
    script.allocate({round == 0 ? kKeep : kDrop}, 100'000, kYoung);
    collect(0, {{kYoung, 0x400, kMiddle + round * 0x400}});
  }
  EXPECT_THAT(rows_of(script.memory({"--leaks"})["retained"], "bytes"),
              ElementsAre("App.Drop=3072", "App.Keep=1024"));
}

TEST_F(Survivors, APinnedObjectThatStaysYoungCanStillDieYoung) {
  script.allocate({kDrop}, 10, kYoung);
  for (int round = 0; round < 3; ++round) collect(0, {{kYoung, 8}});
  collect(0, {});
  EXPECT_THAT(rows_of(script.memory({"--leaks"})["retained"], "bytes"), ElementsAre());
}

TEST_F(Survivors, ALargeObjectThatNoCollectionExaminedIsNotRetained) {
  script.allocate({kDrop}, 10, kLarge);
  for (int round = 0; round < 3; ++round) collect(1, {});
  EXPECT_THAT(rows_of(script.memory({"--leaks"})["retained"], "bytes"), ElementsAre());
}

TEST_F(Survivors, ABackgroundCollectionJudgesOnlyWhatIsOlderThanItself) {
  script.allocate({kKeep}, 10, kLarge);
  script.allocate({kDrop}, 300, kLarge + 0x100);
  const std::uint32_t number = start_background();
  script.allocate({kDrop}, 500, kLarge + 0x200);
  collect(0, {});
  script.end(number, gc(2, {{kLarge, 8}, {kLarge + 0x200, 8}}));
  EXPECT_THAT(rows_of(script.memory({"--leaks"})["retained"], "confirmed_bytes"), ElementsAre("App.Keep=10"));
}

TEST_F(Survivors, AnObjectMovedOntoASweptOneDoesNotKeepItAlive) {
  script.allocate({kDrop}, 300, kYoung);
  collect(0, {{kYoung, 8, kMiddle}});
  collect(1, {{kMiddle, 8, kOld}});
  const std::uint32_t number = start_background();
  collect(1, {{kMiddle + 0x100, 64, kOld}});
  script.end(number, gc(2, {{kOld, 64}}));
  EXPECT_THAT(rows_of(script.memory({"--leaks"})["retained"], "bytes"), ElementsAre());
}

TEST_F(Survivors, ATraceWithoutRangesSaysSoAndNamesNobody) {
  script.allocate({kDrop}, 300, kYoung);
  for (int round = 0; round < 3; ++round) script.collect({kDrop}, {.generation = 2});
  const auto answer = script.memory({"--leaks"});
  EXPECT_THAT(rows_of(answer["retained"], "bytes"), ElementsAre());
  EXPECT_THAT(warning_codes(answer), Contains("leaks_not_recorded"));
}

}  // namespace
}  // namespace longpole
