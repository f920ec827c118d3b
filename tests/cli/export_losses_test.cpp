// An export keeps the newest of what it has no room for, and says what it leaves out.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/report/timeline_selection.h"
#include "runtimes/go/traits.h"
#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/run_longpole.h"
#include "support/small_pprof.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Of a watch that began `began` seconds into a day.
std::string log_line(std::string_view fields, Nanos second, Nanos began = 0) {
  return fmt::format(R"({{{},"runtime":"go","time":"{}","offset_ns":{}}})"
                     "\n",
                     fields, format_rfc3339(WallTime{(1'700'000'000 + began + second) * kSecond}),
                     second * kSecond);
}

constexpr std::string_view kCollection = R"("type":"gc","heap_bytes":5)";

std::vector<double> collection_seconds(const JsonValue& timeline) {
  std::vector<double> seconds;
  for (const JsonValue& event : timeline["traceEvents"].GetArray()) {
    if (event["cat"] == "collection") seconds.push_back(event["ts"].GetDouble() / 1e6);
  }
  return seconds;
}

TEST(ChromeExport, OfALongLogKeepsItsEnd) {
  std::string log;
  for (int second = 1; second <= 172'800; ++second) log += log_line(kCollection, second);
  const TempFolder folder;
  const Outcome outcome = run_longpole({"export", folder.add("gc.log", log), "--format", "chrome"});
  const auto timeline = parse_json(outcome.out);
  const std::vector<double> seconds = collection_seconds(timeline);
  ASSERT_EQ(seconds.size(), 150'000);
  EXPECT_EQ(seconds.front(), 22'801);
  EXPECT_EQ(seconds.back(), 172'800);
  EXPECT_THAT(warning_codes(timeline), ElementsAre("export_shortened"));
  EXPECT_THAT(outcome.err, HasSubstr("the oldest 22,800 collections"));
}

TEST(ChromeExport, PutsALogsWatchesOneAfterAnotherAndTellsOfLostEvents) {
  const std::string early = log_line(kCollection, 1) + log_line(R"("type":"lost","events":12)", 2);
  const std::string late = log_line(kCollection, 1, 3600);
  const TempFolder folder;
  for (const std::string& log : {early + late, late + early}) {
    const auto timeline =
        parse_json(run_longpole({"export", folder.add("gc.log", log), "--format", "chrome"}).out);
    const std::vector<double> seconds = collection_seconds(timeline);
    ASSERT_EQ(seconds.size(), 2);
    EXPECT_EQ(seconds[1] - seconds[0], 3600);
    EXPECT_THAT(warning_codes(timeline), ElementsAre("events_lost"));
  }
}

TEST(TimelineSelection, SharesItsRoomForCollectionsBetweenRotatedLogs) {
  std::array<SelectedTimeline, 2> logs{
      {{.collections = {{.time = 1}, {.time = 3}, {.time = 2}}, .start = WallTime{100}},
       {.collections = {{.time = 8}, {.time = 9}, {.time = 9}}, .start = WallTime{50}}}};
  keep_newest_collections(logs, 4);
  EXPECT_EQ(logs[0].collections.size(), 3);
  ASSERT_EQ(logs[1].collections.size(), 1);
  EXPECT_EQ(logs[1].collections[0].time, 9);
  EXPECT_EQ(logs[1].collections_left_out, 2);
}

TEST(TimelineSelection, WithoutRequestsKeepsTheNewestStatesInOrder) {
  TimelineSelection selection("t", go::kTraits, 3, 3);
  for (Nanos start = 0; start < 7; ++start) selection.on_activity({ActorId{1}, start, start + 1});
  const SelectedTimeline timeline = selection.finish();
  std::vector<Nanos> starts;
  starts.reserve(timeline.activities.size());
  for (const Activity& activity : timeline.activities) starts.push_back(activity.start);
  EXPECT_THAT(starts, ElementsAre(4, 5, 6));
  EXPECT_EQ(timeline.activities_left_out, 4);
}

TEST(TimelineSelection, KeepsTheLongestStepsOfARequestThatIsLargerThanItsRoom) {
  RequestDetail detail{{.end = 100}};
  for (const auto& [start, end] :
       {std::pair(0, 30), std::pair(30, 31), std::pair(31, 33), std::pair(33, 100)}) {
    const auto link = static_cast<std::uint32_t>(detail.path.links.size());
    detail.path.segments.push_back({start, end, link, 1});
    detail.path.links.push_back({.stack = StackId{link}});
    detail.blamed.push_back(StackId{link});
  }
  TimelineSelection selection("t", go::kTraits, 2, 2);
  selection.add(detail);
  const SelectedTimeline timeline = selection.finish();
  const Path& path = timeline.requests.at(0).path;
  ASSERT_EQ(path.segments.size(), 2);
  EXPECT_EQ(path.segments[1].start, 33);
  EXPECT_EQ(path.chain(path.segments[1]).front().stack, StackId{3});
  EXPECT_THAT(timeline.requests[0].blamed, ElementsAre(StackId{0}, StackId{3}));
  EXPECT_EQ(timeline.steps_left_out, 2);
}

TEST(ProfileExport, SaysWhenItsFormatCannotHoldAStack) {
  const TempFolder folder;
  const std::string delta = folder.add("delta", cpu_pprof({{"main.grew", 5}, {"main.shrank", -2}}));
  for (const char* format : {"folded", "speedscope"})
    EXPECT_THAT(run_longpole({"export", delta, "--format", format}).err,
                HasSubstr("1 stack with a negative value"));
  EXPECT_EQ(run_longpole({"export", delta, "--format", "pprof"}).err, "");
}

}  // namespace
}  // namespace longpole
