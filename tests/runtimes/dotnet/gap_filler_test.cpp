#include <gmock/gmock.h>

#include "support/dotnet_script.h"

namespace longpole {
namespace {

// A service that allocates 100 MB/s, and collects every 50 ms.
class SampledInBursts : public testing::Test {
 protected:
  static constexpr DotnetScript::Address kOld = 0x1000;
  static constexpr DotnetScript::Address kNew = 0x2000;

  void allocate_for(Nanos time, DotnetScript::Address trigger,
                    std::uint64_t bytes_per_collection = 5'000'000) {
    for (; time > 0; time -= 50 * kMillisecond) {
      script_.wait(50 * kMillisecond);
      script_.collect({trigger + 1}, {.young_bytes = bytes_per_collection});
    }
  }

  void burst(DotnetScript::Address code, DotnetScript::Address trigger) {
    script_.begin_burst();
    for (int sample = 0; sample < 50; ++sample) script_.allocate({code + 1}, 100'000);
    allocate_for(50 * kMillisecond, trigger);
    script_.end_burst(50 * kMillisecond);
  }

  double share_of_new_code() {
    script_.rundown({{kOld, "App::Old"}, {kNew, "App::New"}});
    answer_ = script_.memory();
    for (const auto& row : answer_["allocations"].GetArray()) {
      if (std::string_view(row["function"].GetString()) == "App.New") return row["share"].GetDouble();
    }
    return 0;
  }

  DotnetScript script_;
  checked_json::Document answer_;
};

TEST_F(SampledInBursts, TheMixChangesWhereTheTriggersDo) {
  burst(kOld, kOld);
  allocate_for(250 * kMillisecond, kOld);
  allocate_for(1650 * kMillisecond, kNew);
  burst(kNew, kNew);
  EXPECT_NEAR(share_of_new_code(), 0.85, 0.02);
  EXPECT_NEAR(answer_["allocated_bytes"].GetDouble(), 200e6, 6e6);
}

TEST_F(SampledInBursts, CodeThatRanOnlyBetweenTwoIsKnownByItsTriggers) {
  burst(kOld, kOld);
  allocate_for(700 * kMillisecond, kOld);
  allocate_for(500 * kMillisecond, kNew);
  allocate_for(700 * kMillisecond, kOld);
  burst(kOld, kOld);
  EXPECT_NEAR(share_of_new_code(), 0.25, 0.02);
}

TEST_F(SampledInBursts, TriggersThatTheSamplesContradictAreBias) {
  burst(kOld, kNew);
  allocate_for(1900 * kMillisecond, kNew);
  burst(kOld, kNew);
  EXPECT_EQ(share_of_new_code(), 0);
}

TEST_F(SampledInBursts, ASpikeThatTheyMissedIsNotGivenToTheUsualCode) {
  burst(kOld, kOld);
  allocate_for(900 * kMillisecond, kOld);
  allocate_for(50 * kMillisecond, kNew, 900'000'000);
  allocate_for(950 * kMillisecond, kOld);
  burst(kOld, kOld);
  EXPECT_EQ(share_of_new_code(), 0);
  EXPECT_LT(answer_["allocations"][0]["bytes"].GetDouble(), 220e6);
  EXPECT_THAT(warning_codes(answer_), testing::Contains("sampling_missed"));
}

}  // namespace
}  // namespace longpole
