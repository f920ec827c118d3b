#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "runtimes/go/events/event_lister.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ElementsAre;

// The milliseconds at which tasks begin and end. No event may be lost, or be dated before an earlier one.
std::vector<Nanos> task_times(std::string_view script) {
  StackTable stacks;
  Warnings warnings;
  std::vector<Nanos> times;
  Nanos latest = -1;
  const auto note = [&](const ListedEvent& event) {
    EXPECT_GT(event.time, latest);
    latest = event.time;
    if (event.type.starts_with("UserTask")) times.push_back((event.time + kMillisecond / 2) / kMillisecond);
  };
  feed_go_trace(encode_text_trace(script), go::list_events({}, stacks, note, warnings), warnings);
  EXPECT_FALSE(warnings.has(Warning::damaged));
  return times;
}

TEST(GoClock, ThatStepsBackBetweenGenerationsGoesOnFromWhereItWas) {
  EXPECT_THAT(
      task_times("9000 1 begin 1 a\n9002 1 end 1\nclock-back\ngeneration\n6000 1 begin 2 a\n6003 1 end 2"),
      ElementsAre(0, 2, 2, 5));
}

TEST(GoClock, ThatStepsBackInAGenerationStandsStillUntilTheNext) {
  EXPECT_THAT(task_times("9000 1 begin 1 a\n9002 1 end 1\nclock-back\n6000 1 begin 2 a\n6003 1 end 2\n"
                         "generation\n6010 1 begin 3 a\n6014 1 end 3"),
              ElementsAre(0, 2, 2, 2, 2, 6));
}

TEST(GoClock, IsNotMovedByGenerationsThatOverlap) {
  EXPECT_THAT(
      task_times("9000 1 begin 1 a\n9900 1 end 1\nclock-back\ngeneration\n9500 1 begin 2 a\n9950 1 end 2"),
      ElementsAre(0, 900, 900, 950));
}

}  // namespace
}  // namespace longpole
