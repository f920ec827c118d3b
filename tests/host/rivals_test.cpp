#include "host/stops/rivals.h"

#include <gtest/gtest.h>

#include <vector>

#include "host/counter_file.h"

namespace longpole {
namespace {

std::string rival_among(const std::vector<CpuUse>& uses, std::int64_t busy_ticks) {
  return leading_rival(uses, busy_ticks).command;
}

TEST(Rivals, AddsUpTheProcessesOfOneCommand) {
  const CpuUse leader =
      leading_rival(std::vector<CpuUse>{{"worker", 12}, {"backup", 15}, {"worker", 12}}, 40);
  EXPECT_EQ(leader.command, "worker");
  EXPECT_EQ(leader.ticks, 24);
}

TEST(Rivals, NamesNoneOfManyEqualsOrBesideMoreThatIsUnseen) {
  EXPECT_EQ(rival_among({{"a", 14}, {"b", 13}, {"c", 13}}, 40), "");
  EXPECT_EQ(rival_among({{"a", 14}}, 40), "");
  EXPECT_EQ(rival_among({}, 40), "");
}

TEST(Rivals, AJobThatOnlyFillsIdleTimeIsNotBlamedAndHidesNobody) {
  EXPECT_EQ(rival_among({{"compiler", 28, 19}, {"transcoder", 12}}, 40), "transcoder");
  EXPECT_EQ(rival_among({{"compiler", 15, 9}, {"linter", 9, 9}, {"transcoder", 13, -10}}, 40), "transcoder");
  EXPECT_EQ(rival_among({{"compiler", 28}, {"transcoder", 12}}, 40), "compiler");
}

TEST(Rivals, ReadsTheSessionAndANegativeNiceValue) {
  const TaskStat stat("9 (a) b) R 1 9 77 0 -1 4194304 90 0 3 0 40 2 0 0 15 -5 6 0 100");
  EXPECT_EQ(stat.session, 77);
  EXPECT_EQ(stat.nice, -5);
  EXPECT_EQ(stat.threads, 6);
}

}  // namespace
}  // namespace longpole
