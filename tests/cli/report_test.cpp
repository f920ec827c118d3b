// What goes into a page. tests/page has what a browser makes of it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "base/time.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/request_script.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Report : public testing::Test {
 protected:
  static checked_json::Document data_in(const std::string& page) {
    const std::size_t start = page.find('>', page.find("id=\"data\"")) + 1;
    return parse_json(page.substr(start, page.find('<', start) - start));
  }

  static checked_json::Document data_of(const std::string& source, const std::string& shell_before = "") {
    const Outcome outcome = run_longpole({"report", source, "-o", "-"}, shell_before);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return data_in(outcome.out);
  }

  // "part function: milliseconds on the path, until when" for each row of the slowest request.
  static std::vector<std::string> rows_of(const JsonValue& data) {
    const JsonValue& request = data["requests"][0];
    const auto rounded = [](Nanos time) { return std::llround(static_cast<double>(time) / kMillisecond); };
    std::vector<std::string> rows;
    for (const JsonValue& actor : request["actors"].GetArray()) {
      Nanos critical = 0;
      for (const JsonValue& step : request["path"].GetArray())
        critical += step[3].GetUint() == rows.size() ? step[1].GetInt64() : 0;
      Nanos until = 0;
      for (const JsonValue& interval : actor["intervals"].GetArray())
        until = interval[0].GetInt64() + interval[1].GetInt64();
      const char* name = rows.empty() ? "itself" : data["functions"][actor["name"].GetUint()][0].GetString();
      rows.push_back(fmt::format("{} {}: {} until {}", actor["part"].GetString(), name, rounded(critical),
                                 rounded(until)));
    }
    return rows;
  }

  static std::vector<std::string> wake_ups_of(const JsonValue& data) {
    std::vector<std::string> wake_ups;
    for (const JsonValue& arrow : data["requests"][0]["arrows"].GetArray()) {
      if (arrow[3].GetInt() == 1)
        wake_ups.push_back(fmt::format("{} woke {}", arrow[1].GetUint(), arrow[2].GetUint()));
    }
    return wake_ups;
  }

  std::string go_trace(std::string_view script, const std::string& name = "app.trace") {
    return folder_.add(name, encode_text_trace(script));
  }

  TempFolder folder_;
};

TEST_F(Report, HasEveryChildAndGrandchildButNoBystander) {
  const auto data = data_of(go_trace(R"(
     0 1 begin 1 r @ main.serve
     1 1 go 2 main.fast @ main.serve
     2 1 go 3 main.slow @ main.serve
     2 1 block sync @ main.serve sync.(*WaitGroup).Wait
     3 2 go 4 main.audit @ main.fast
     3 2 block network @ main.fast net.(*conn).Read
     3 3 block sleep @ main.slow time.Sleep
     3 4 block sleep @ main.audit time.Sleep
     4 9 go 10 main.unrelated @ main.cron
     4 10 block sleep @ main.unrelated time.Sleep
     8 0 wake 4
     8 0 wake 10
    25 0 wake 2
    25 2 exit
    30 0 wake 3
    30 3 wake 1 @ main.slow sync.(*WaitGroup).Done
    30 1 end 1 @ main.serve)"));
  EXPECT_THAT(rows_of(data), ElementsAre("request itself: 2 until 30", "child main.fast: 0 until 25",
                                         "child main.slow: 28 until 30", "child main.audit: 0 until 8"));
  EXPECT_EQ(data["requests"][0]["actors"][3]["parent"].GetInt(), 1);
  EXPECT_THAT(wake_ups_of(data), ElementsAre("2 woke 0"));
}

TEST_F(Report, ShowsALocksHolderOnlyWhileItMatters) {
  const auto data = data_of(go_trace(R"(
     0 2 block network @ main.reload net.(*conn).Read
     1 1 begin 1 r @ main.serve
     1 1 block sync @ main.serve sync.(*Mutex).Lock
    21 0 wake 2
    21 2 wake 1 @ main.reload sync.(*Mutex).Unlock
    22 2 go 3 main.cleanUp @ main.reload
    23 3 block sleep @ main.cleanUp time.Sleep
    24 2 block sleep @ main.reload time.Sleep
    31 1 end 1 @ main.serve)"));
  EXPECT_THAT(rows_of(data), ElementsAre("request itself: 10 until 30", "outsider main.reload: 20 until 20"));
  EXPECT_THAT(wake_ups_of(data), ElementsAre("1 woke 0"));
}

TEST_F(Report, KeepsTheStragglerOfAWideFanOutAndCountsTheRest) {
  std::string script = "0 1 begin 1 r @ main.serve\n";
  for (int child = 2; child < 102; ++child)
    script +=
        fmt::format("0 1 go {0} main.job @ main.serve\n0 {0} block sleep @ main.job time.Sleep\n", child);
  script += "0 1 block sync @ main.serve sync.(*WaitGroup).Wait\n";
  for (int child = 2; child < 101; ++child) script += fmt::format("{0} 0 wake {0}\n{0} {0} exit\n", child);
  script += "200 0 wake 101\n200 101 wake 1 @ main.job sync.(*WaitGroup).Done\n200 1 end 1 @ main.serve";
  const auto data = data_of(go_trace(script));
  EXPECT_THAT(rows_of(data),
              testing::AllOf(testing::SizeIs(40), testing::Contains("child main.job: 200 until 200"),
                             testing::Contains("child main.job: 0 until 100")));
  EXPECT_EQ(data["requests"][0]["actors_left_out"].GetInt(), 61);
}

TEST_F(Report, MergesTheBriefStepsOfALongPathButNotItsFigures) {
  std::string script = "0 1 begin 1 r @ main.serve\n";
  for (int step = 0; step < 3000; ++step)
    script += fmt::format("{} 1 block sleep @ main.serve main.nap time.Sleep\n{}.75 0 wake 1\n", step, step);
  const auto data = data_of(go_trace(script + "3000 1 end 1 @ main.serve"));
  const JsonValue& request = data["requests"][0];
  EXPECT_TRUE(request["simplified"].GetBool());
  EXPECT_LE(request["path"].Size(), 900);
  Nanos reached = 0;
  for (const JsonValue& step : request["path"].GetArray()) {
    EXPECT_EQ(step[0].GetInt64(), reached);
    reached += step[1].GetInt64();
  }
  EXPECT_EQ(reached, request["duration_ns"].GetInt64());
  EXPECT_NEAR(request["parts"][0][2].GetDouble() / kMillisecond, 2250, 10);
}

TEST_F(Report, GivesParallelCallsOfOneDotnetMethodARowEach) {
  RequestScript script;
  script.at(1, 1, 1)
      .serve()
      .await(1, "App.Query App.Serve")
      .await(2, "App.Query App.Serve")
      .await(3, "App.Serve");
  script.at(31, 2).woken_by(RequestScript::kTimerThread).resume(2).continuation_end(2);
  script.at(41, 2, 1).woken_by(RequestScript::kTimerThread).resume(1).resume(3).stop();
  const auto data = data_of(folder_.add("app.nettrace", script.bytes()));
  EXPECT_THAT(rows_of(data), ElementsAre("request itself: 0 until 40", "child App.Query: 40 until 40",
                                         "child App.Query: 0 until 30"));
  EXPECT_THAT(wake_ups_of(data), ElementsAre("1 woke 0"));
}

TEST_F(Report, DrawsWhoeverADotnetRequestDidNotStartAsAnOutsider) {
  for (const std::string completer :
       {"System.Threading.SemaphoreSlim.Release", "System.Threading.Tasks.TaskCompletionSource.SetResult"}) {
    RequestScript script;
    script.at(0, 1).window(0, 50).dequeue(0).await(1, "App.Export");
    script.at(1, 1, 1).serve().await(2, "App.Serve");
    script.at(41, 2).woken_by(RequestScript::kTimerThread).resume(1);
    script.enqueue(
        7, "System.Threading.ThreadPoolWorkQueue.Enqueue System.Threading.Tasks.Task.RunContinuations " +
               completer + " App.Export");
    script.at(41, 1, 1).dequeue(7).resume(2).stop();
    const std::string trace = folder_.add("app.nettrace", script.bytes());
    EXPECT_THAT(rows_of(data_of(trace)),
                ElementsAre("request itself: 0 until 40", "outsider App.Export: 40 until 40"));
    EXPECT_THAT(run_longpole({"latency", trace, "--request", "slowest"}).out,
                HasSubstr(completer.ends_with("Release") ? "the holder waits for a timer"
                                                         : "that task waits for a timer"));
  }
}

TEST_F(Report, DrawsATaskThatADotnetRequestBlocksOnAsItsChild) {
  RequestScript script;
  script.at(0, 1).window(0, 50);
  script.at(1, 1, 1).serve().enqueue(7, "System.Threading.Tasks.Task.Run App.Serve");
  script.block(1, "System.Threading.Tasks.Task.Wait App.Serve");
  script.at(1, 3).dequeue(7);
  script.at(20, 3).sample("App.Hash");
  script.at(41, 3).complete(1);
  script.at(41, 1, 1).resume(1).stop();
  EXPECT_THAT(rows_of(data_of(folder_.add("app.nettrace", script.bytes()))),
              ElementsAre("request itself: 0 until 40", "child App.Hash: 40 until 40"));
}

TEST_F(Report, FindsADotnetTaskThatOnlyComputesBesideThePath) {
  RequestScript script;
  script.at(0, 1).window(0, 50);
  script.at(1, 1, 1).serve().enqueue(7, "System.Threading.Tasks.Task.Run App.Serve");
  script.await(1, "App.Query App.Serve").await(3, "App.Serve");
  script.at(1, 3).dequeue(7);
  script.at(6, 3).sample("App.Hash");
  script.at(11, 3).dequeue(8);
  script.at(41, 2, 1).woken_by(RequestScript::kTimerThread).resume(1).resume(3).stop();
  EXPECT_THAT(rows_of(data_of(folder_.add("app.nettrace", script.bytes()))),
              ElementsAre("request itself: 0 until 40", "child App.Query: 40 until 40",
                          "child App.Hash: 0 until 10"));
}

TEST_F(Report, DrawsTheRequestThatWasStillRunningInASnapshot) {
  const std::string trace = go_trace(R"(
     0 1 begin 1 quick @ main.serve
     1 1 end 1 @ main.serve
     2 1 begin 2 quick @ main.serve
     2 1 block network @ main.serve main.hang net.(*conn).Read
   900 2 block sleep @ main.tick time.Sleep)");
  folder_.add("app.json", R"({"type": "summary", "snapshot": "app.trace", "reason": "slow", "answer": "hung",
    "request": {"endpoint": "quick", "duration_ns": 500000000, "still_running": true}})");
  const auto data = data_of(trace);
  EXPECT_STREQ(data["snapshots"][0]["answer"].GetString(), "hung");
  const JsonValue& request = data["requests"][0];
  EXPECT_TRUE(request["featured"].GetBool() && request["unfinished"].GetBool());
  EXPECT_STREQ(data["chains"][request["parts"][0][0].GetUint()]["headline"].GetString(),
               "network wait in main.hang");
  EXPECT_EQ(data["latency"]["endpoints"][0]["requests"].GetInt(), 1);
}

TEST_F(Report, IgnoresASummaryThatIsDamaged) {
  const std::string trace = folder_.add("app.trace", read_file(shop_trace()));
  for (const std::string& summary :
       {std::string(R"({"type": "summ)"), std::string(100'000, '['), std::string("7")}) {
    folder_.add("app.json", summary);
    EXPECT_TRUE(data_of(trace)["snapshots"].Empty());
  }
}

TEST_F(Report, ReadsAPipeAndPoolsFiles) {
  const auto piped = data_of("-", fmt::format("cat '{}' |", shop_trace().string()));
  EXPECT_STREQ(piped["latency"]["endpoints"][0]["name"].GetString(), "GET /cart");

  go_trace("0 1 begin 1 r @ main.serve\n5 1 end 1 @ main.serve", "a.trace");
  go_trace("1 1 begin 1 r @ main.serve\n9 1 end 1 @ main.serve", "b.trace");
  const auto pooled = data_of(folder_.path());
  EXPECT_EQ(pooled["requests"].Size(), 2);
  EXPECT_EQ(pooled["recordings"].Size(), 2);
}

TEST_F(Report, MarksNoCollectionAmongAnotherRecordingsRequests) {
  go_trace(R"(0 1 begin 1 r @ main.serve
              2 1 collect @ main.serve
              3 1 collected
              5 1 end 1 @ main.serve
              8 1 collect @ main.tidy
              9 1 collected)",
           "a.trace");
  go_trace("1 1 begin 1 r @ main.serve\n9 1 end 1 @ main.serve", "b.trace");
  const auto pooled = data_of(folder_.path());
  EXPECT_EQ(pooled["memory"]["report"]["collections"].GetInt(), 2);
  ASSERT_EQ(pooled["collections"].Size(), 1);
  EXPECT_LT(pooled["collections"][0][0].GetInt64(), pooled["recordings"][1].GetInt64());
}

TEST_F(Report, OfATraceWithoutRequestsSaysWhy) {
  const auto data = data_of(go_trace("0 1 block sleep @ main.idle time.Sleep\n5 0 wake 1"));
  EXPECT_FALSE(data.HasMember("latency"));
  EXPECT_THAT(data["no_latency"][0].GetString(), HasSubstr("no requests"));
}

TEST_F(Report, LeavesAnEarlierPageWholeWhenItFails) {
  const std::string page = folder_.add("page.html", "earlier");
  const std::string cut = folder_.add("cut.trace", read_file(shop_trace()).substr(0, 300));
  const std::string text = folder_.add("notes.txt", "not a trace");
  for (const std::string& source : {cut, text, (folder_.path() / "absent").string()})
    EXPECT_EQ(run_longpole({"report", source, "-o", page}).exit_code, 1) << source;
  const Outcome too_large = run_longpole({"report", shop_trace(), "-o", page}, "ulimit -f 64;");
  EXPECT_EQ(too_large.exit_code, 1);
  EXPECT_THAT(too_large.err, HasSubstr("cannot write"));
  EXPECT_EQ(read_file(page), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 3);
}

TEST_F(Report, RefusesToReplaceItsSourceOrToGuessAName) {
  const std::string trace = folder_.add("app.trace", read_file(shop_trace()));
  EXPECT_EQ(run_longpole({"report", trace, "-o", trace}).exit_code, 2);
  EXPECT_EQ(read_file(trace), read_file(shop_trace()));
  EXPECT_THAT(run_longpole({"report", trace}).err, HasSubstr("-o FILE.html"));
  EXPECT_EQ(run_longpole({"report", trace, "--memory", "-o", "-"}).exit_code, 2);
}

}  // namespace
}  // namespace longpole
