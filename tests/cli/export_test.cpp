// What needs no other program. tests/exports opens each format in its real consumer.
#include <gmock/gmock.h>

#include <filesystem>

#include "analysis/report/timeline_selection.h"
#include "runtimes/go/traits.h"
#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/run_longpole.h"
#include "support/small_pprof.h"

namespace longpole {
namespace {

using testing::HasSubstr;

TEST(Export, FoldsEachStackIntoOneLineWhateverItsNames) {
  const TempFolder folder;
  const std::string input = folder.add("cpu", cpu_pprof({{"main.a main.b;c", 2}, {"main.a main.\x1b", 1}}));
  EXPECT_EQ(run_longpole({"export", input, "--format", "folded", "--type", "samples"}).out,
            "main.a;main.\\x1b 1\nmain.a;main.b,c 2\n");
}

TEST(Export, FoldsStacksInTheOrderOfTheirText) {
  const TempFolder folder;
  const std::string input = folder.add(
      "cpu", cpu_pprof({{"f", 1}, {"f g", 2}, {"f.func1", 3}, {"f2 g", 4}, {"fa", 5}, {"f,", 6}, {"f;", 7}}));
  EXPECT_EQ(run_longpole({"export", input, "--format", "folded", "--type", "samples"}).out,
            "f 1\nf, 13\nf.func1 3\nf2;g 4\nf;g 2\nfa 5\n");
}

TEST(Export, OfNothingNamesTheMissingEventsAndLeavesFilesAsTheyWere) {
  const TempFolder folder;
  const std::string empty = folder.add("empty.nettrace", DotnetScript().bytes());
  const std::string earlier = folder.add("earlier", "kept");
  const std::string fresh = folder.path() / "fresh";
  const std::map<std::string, std::string> missing{{"pprof", "SampleProfiler"},
                                                   {"folded", "SampleProfiler"},
                                                   {"speedscope", "SampleProfiler"},
                                                   {"chrome", "Microsoft.AspNetCore.Hosting"},
                                                   {"sqlite", "GCStart"}};
  for (const auto& [format, events] : missing) {
    for (const std::string& output : {earlier, fresh}) {
      const Outcome outcome = run_longpole({"export", empty, "--format", format, "-o", output});
      EXPECT_EQ(outcome.exit_code, 1);
      EXPECT_THAT(outcome.err, HasSubstr(events));
    }
  }
  EXPECT_EQ(read_file(earlier), "kept");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Export, KeepsAnEarlierFileIfTheDiskFillsAndNeverReplacesItsSource) {
  const TempFolder folder;
  const std::string earlier = folder.add("earlier", "kept");
  for (const char* format : {"chrome", "sqlite"}) {
    EXPECT_EQ(
        run_longpole({"export", shop_trace(), "--format", format, "-o", earlier}, "ulimit -f 8;").exit_code,
        1);
    EXPECT_EQ(read_file(earlier), "kept");
  }
  const std::string source = folder.add("cpu", cpu_pprof({{"main.a", 1}}));
  EXPECT_EQ(run_longpole({"export", source, "--format", "folded", "-o", source}).exit_code, 2);
}

TEST(Export, OfATraceAsPprofIsReadBackWhole) {
  const TempFolder folder;
  const std::string output = folder.path() / "out.pprof";
  for (const char* type : {"cpu", "wall", "sync", "critical-path"}) {
    ASSERT_EQ(
        run_longpole({"export", shop_trace(), "--format", "pprof", "--type", type, "-o", output}).exit_code,
        0);
    const auto direct = parse_json(run_longpole({"profile", shop_trace(), "--type", type, "--json"}).out);
    const auto again = parse_json(run_longpole({"profile", output, "--json"}).out);
    EXPECT_STREQ(again["type"].GetString(), type);
    EXPECT_EQ(again["count"].GetInt64(), direct["count"].GetInt64());
    EXPECT_EQ(rows_of(again["functions"], "cum"), rows_of(direct["functions"], "cum"));
  }
}

TEST(TimelineSelection, KeepsTheSlowestRequestsAndWhatTheirGoroutinesDid) {
  TimelineSelection selection("t", go::kTraits, 4, 4);
  for (const std::uint64_t actor : {3, 9, 1, 5}) {
    const auto length = static_cast<Nanos>(actor);
    RequestDetail detail{{.start = 100, .end = 100 + length}};
    detail.path.segments.push_back({.start = 100, .end = 100 + length, .actor = id_at<ActorId>(actor)});
    selection.add(detail);
  }
  for (const Nanos start : {0, 100, 200}) {
    for (const std::uint64_t actor : {1, 5, 9}) selection.on_activity({ActorId{actor}, start, start + 50});
  }
  const SelectedTimeline timeline = selection.finish();
  ASSERT_EQ(timeline.requests.size(), 2);
  EXPECT_EQ(timeline.requests[0].request.duration(), 9);
  EXPECT_EQ(timeline.requests[1].request.duration(), 5);
  EXPECT_EQ(timeline.requests_left_out, 2);
  ASSERT_EQ(timeline.activities.size(), 2);
  EXPECT_EQ(timeline.activities[0].actor, ActorId{5});
  EXPECT_EQ(timeline.activities[1].start, 100);
  EXPECT_EQ(timeline.activities_left_out, 7);
}

}  // namespace
}  // namespace longpole
