// `latency` and `memory` give pooled files the same length.
#include <gmock/gmock.h>

#include "base/time.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::HasSubstr;

class PooledTime : public testing::TestWithParam<const char*> {
 protected:
  static double milliseconds(const std::string& source, const char* field) {
    return parse_json(run_longpole({GetParam(), source, "--json"}).out)[field].GetDouble() / kMillisecond;
  }

  TempFolder folder_;
};

TEST_P(PooledTime, TimeThatTwoFilesHoldCountsOnce) {
  for (const char* name : {"a.trace", "b.trace"}) folder_.add(name, read_file(shop_trace()));
  EXPECT_NEAR(milliseconds(folder_.path(), "duration_ns"), 4000, 5);
  EXPECT_NEAR(milliseconds(folder_.path(), "recorded_ns"), 4000, 5);
}

TEST_P(PooledTime, TheGapBetweenFilesIsNotRecordedTime) {
  const std::string snapshot =
      LONGPOLE_ROOT "/tests/stored/0.1.0/20261226T084551493Z-shop-latency-fe8d80.trace.zst";
  folder_.add("a.trace", read_file(shop_trace()));
  folder_.add("b.trace.zst", read_file(snapshot));
  EXPECT_NEAR(milliseconds(folder_.path(), "recorded_ns"), 4000 + milliseconds(snapshot, "duration_ns"), 5);
  EXPECT_NEAR(milliseconds(folder_.path(), "duration_ns"), 73'317'145, 5);
  EXPECT_THAT(run_longpole({GetParam(), folder_.path()}).out, HasSubstr(" recorded over "));
}

TEST_P(PooledTime, FilesWithoutAWallClockAddUp) {
  folder_.add("a.trace", encode_text_trace("0 1 begin 1 r @ main.serve\n300 1 end 1 @ main.serve"));
  folder_.add("b.trace", encode_text_trace("0 1 begin 1 r @ main.serve\n400 1 end 1 @ main.serve"));
  EXPECT_NEAR(milliseconds(folder_.path(), "duration_ns"), 700, 5);
  EXPECT_NEAR(milliseconds(folder_.path(), "recorded_ns"), 700, 5);
}

INSTANTIATE_TEST_SUITE_P(Commands, PooledTime, testing::Values("latency", "memory"));

}  // namespace
}  // namespace longpole
