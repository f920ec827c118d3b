#include "base/time.h"

#include <gtest/gtest.h>

namespace longpole {
namespace {

TEST(Duration, ReadsEachUnit) {
  EXPECT_EQ(parse_duration("250ms"), 250 * kMillisecond);
  EXPECT_EQ(parse_duration("1.5s"), 1500 * kMillisecond);
  EXPECT_EQ(parse_duration("2m"), 120 * kSecond);
  EXPECT_EQ(parse_duration("1m30s"), 90 * kSecond);
  EXPECT_EQ(parse_duration("40us"), 40 * kMicrosecond);
}

TEST(Duration, RefusesWhatHasNoUnitOrDoesNotFit) {
  for (const char* text : {"", "10", "s", "-1s", "1x", "1s5", "nans", "infs", "99999999999999999999h"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Duration, IsWrittenWithThreeDigits) {
  EXPECT_EQ(format_duration(840 * kMicrosecond), "840 µs");
  EXPECT_EQ(format_duration(12'345'678), "12.3 ms");
  EXPECT_EQ(format_duration(2'050'000'000), "2.05 s");
  EXPECT_EQ(format_duration(999'900), "1.00 ms");
}

TEST(WallTime, HonoursTheOffset) {
  EXPECT_EQ(parse_rfc3339("1970-01-01T00:00:01.5Z"), WallTime{1500 * kMillisecond});
  EXPECT_EQ(parse_rfc3339("2026-03-01T03:12:00+02:00"), parse_rfc3339("2026-03-01T01:12:00Z"));
  EXPECT_EQ(parse_rfc3339("2026-02-30T00:00:00Z"), std::nullopt);
  EXPECT_EQ(format_rfc3339(WallTime{1500 * kMillisecond}), "1970-01-01T00:00:01.500000Z");
}

TEST(Moment, NeedsAWallClockOnlyForAWallTime) {
  EXPECT_EQ(parse_moment("2.5s").value().offset(std::nullopt), 2500 * kMillisecond);
  const Moment wall = parse_moment("1970-01-01T00:00:10Z").value();
  EXPECT_EQ(wall.offset(std::nullopt), std::nullopt);
  EXPECT_EQ(wall.offset(WallTime{4 * kSecond}), 6 * kSecond);
}

}  // namespace
}  // namespace longpole
