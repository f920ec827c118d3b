#include <gmock/gmock.h>

#include <random>

#include "support/files.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ElementsAre;

constexpr std::string_view kFirstPart = "0 1 begin 1 a @ main.serve\n1 1 end 1 @ main.serve\n";
constexpr std::string_view kSecondPart = "generation\n2 1 begin 2 b @ main.serve\n4 1 end 2 @ main.serve\n";
constexpr std::string_view kThirdPart = "generation\n5 1 begin 3 c @ main.serve\n8 1 end 3 @ main.serve\n";

class GoTraceReader : public testing::Test {
 protected:
  const std::string one_ = encode_text_trace(kFirstPart);
  const std::string two_ = encode_text_trace(std::string(kFirstPart).append(kSecondPart));
  const std::string three_ =
      encode_text_trace(std::string(kFirstPart).append(kSecondPart).append(kThirdPart));
};

TEST_F(GoTraceReader, AnswersFromWholeGenerationsWhereverTheCutIs) {
  for (std::size_t size = one_.size() + 1; size < two_.size(); ++size) {
    const Traced traced(two_.substr(0, size));
    EXPECT_THAT(traced.listed(), ElementsAre("a 1")) << size;
    EXPECT_TRUE(traced.warnings.has(Warning::truncated)) << size;
  }
  EXPECT_THAT(Traced(two_).warnings.entries(), testing::IsEmpty());
}

TEST_F(GoTraceReader, GoesOnAfterAMissingGeneration) {
  const Traced traced(one_ + three_.substr(two_.size()));
  EXPECT_THAT(traced.listed(), ElementsAre("a 1", "c 3"));
  EXPECT_TRUE(traced.warnings.has(Warning::generation_gap));
}

TEST_F(GoTraceReader, GoesOnAfterAGenerationThatBreaksTheRules) {
  const Traced traced(
      encode_text_trace(std::string(kFirstPart) + "generation\n2 1 return\n" + std::string(kThirdPart)));
  EXPECT_THAT(traced.listed(), ElementsAre("a 1", "c 3"));
  EXPECT_TRUE(traced.warnings.has(Warning::damaged));
}

TEST_F(GoTraceReader, ReadsANewerHeaderAsTheNewestKnown) {
  const Traced traced("go 1.31" + two_.substr(7));
  EXPECT_THAT(traced.listed(), ElementsAre("a 1", "b 2"));
  EXPECT_TRUE(traced.warnings.has(Warning::newer_format));
}

TEST_F(GoTraceReader, GivesOneAnswerWhateverTheChunkSize) {
  const std::string trace = read_file(shop_trace());
  const std::string whole = latency_json_of(trace, trace.size());
  ASSERT_THAT(whole, testing::HasSubstr("cause_found"));
  for (const std::size_t size : {1, 2, 3, 7, 41, 4096, 65'537})
    EXPECT_EQ(latency_json_of(trace, size), whole) << size;
}

// Traced checks each path's tiling, and the sanitizers the rest.
TEST_F(GoTraceReader, SurvivesSeededDamage) {
  const std::string trace = read_file(shop_trace());
  std::mt19937_64 random(1);
  int noticed = 0;
  for (int round = 0; round < 100; ++round) {
    std::string damaged = trace;
    for (int flips = 0; flips <= round % 8; ++flips)
      damaged[16 + random() % (trace.size() - 16)] = static_cast<char>(random());
    noticed += Traced(damaged).warnings.has(Warning::damaged) ? 1 : 0;
  }
  EXPECT_GT(noticed, 50);
}

}  // namespace
}  // namespace longpole
