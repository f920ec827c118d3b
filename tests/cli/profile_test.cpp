#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "support/corpus.h"
#include "support/dotnet_script.h"
#include "support/request_script.h"
#include "support/run_longpole.h"
#include "support/small_pprof.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Outcome run_profile_of(std::string_view content, std::vector<std::string> flags) {
  const TempFolder folder;
  flags.insert(flags.begin(), {"profile", folder.add("input", content)});
  return run_longpole(flags);
}

checked_json::Document profile_of(std::string_view content, std::vector<std::string> flags = {}) {
  flags.emplace_back("--json");
  const Outcome outcome = run_profile_of(content, flags);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return parse_json(outcome.out);
}

// "function=milliseconds" for each row that has half of one or more.
std::vector<std::string> milliseconds_of(const JsonValue& rows, const char* field = "flat") {
  std::vector<std::string> found;
  for (const JsonValue& row : rows.GetArray()) {
    const double milliseconds = row[field].GetDouble() / kMillisecond;
    if (milliseconds >= 0.5)
      found.push_back(fmt::format("{}={:.0f}", row["function"].GetString(), milliseconds));
  }
  return found;
}

std::string recursive_pprof() {
  return cpu_pprof({{"main.main main.walk main.walk main.hash", 6},
                    {"main.main main.walk", 1},
                    {"main.main main.log main.hash", 3}});
}

TEST(Profile, CountsARecursiveCallOnce) {
  const auto answer = profile_of(recursive_pprof());
  EXPECT_STREQ(answer["type"].GetString(), "cpu");
  EXPECT_STREQ(answer["unit"].GetString(), "nanoseconds");
  EXPECT_EQ(answer["total"].GetInt64(), 100 * kMillisecond);
  EXPECT_THAT(milliseconds_of(answer["functions"]), ElementsAre("main.hash=90", "main.walk=10"));
  EXPECT_THAT(milliseconds_of(profile_of(recursive_pprof(), {"--cum", "--top", "3"})["functions"], "cum"),
              ElementsAre("main.main=100", "main.hash=90", "main.walk=70"));
}

TEST(Profile, SplitsByLineAndNestsAsATree) {
  EXPECT_THAT(milliseconds_of(profile_of(recursive_pprof(), {"--lines"})["functions"]),
              ElementsAre("main.hash=60", "main.hash=30", "main.walk=10"));
  const auto answer = profile_of(recursive_pprof(), {"--tree"});
  EXPECT_THAT(rows_of(answer["tree"], "depth"), ElementsAre("main.main=0", "main.walk=1", "main.walk=2",
                                                            "main.hash=3", "main.log=1", "main.hash=2"));
}

TEST(Profile, FiltersKeepOrDropWholeStacks) {
  const auto focused = profile_of(recursive_pprof(), {"--focus", "walk$"});
  EXPECT_THAT(milliseconds_of(focused["functions"]), ElementsAre("main.hash=60", "main.walk=10"));
  EXPECT_EQ(focused["unfiltered_total"].GetInt64(), 100 * kMillisecond);
  EXPECT_THAT(
      milliseconds_of(profile_of(recursive_pprof(), {"--focus", "walk", "--ignore", "hash"})["functions"]),
      ElementsAre("main.walk=10"));
  EXPECT_THAT(run_profile_of(recursive_pprof(), {"--focus", "nowhere"}).err, HasSubstr("--focus nowhere"));
  EXPECT_EQ(run_profile_of(recursive_pprof(), {"--focus", "main.(*shop"}).exit_code, 2);
}

// Two requests compute for 20 ms each, and so does a background job. One request then waits for the job.
std::string two_endpoint_trace() {
  return encode_text_trace(R"(
     0 1 begin 1 cart @ main.serve
     0 2 begin 2 search @ main.serve
     0 3 log 0 job start @ main.reload
     5 1 sample @ main.serve main.price
     5 2 sample @ main.serve main.rank
     5 3 sample @ main.reload main.parse
    15 1 sample @ main.serve main.price
    15 2 sample @ main.serve main.rank
    15 3 sample @ main.reload main.parse
    20 2 end 2 @ main.serve
    20 2 exit
    20 1 block sync @ main.serve main.lookup sync.(*Mutex).Lock
    20 3 block network @ main.reload main.download net.(*conn).Read
    50 0 wake 3
    50 3 wake 1 @ main.reload sync.(*Mutex).Unlock
    50 1 end 1 @ main.serve)");
}

TEST(Profile, OfWallTimePutsRunningTimeWhereTheSamplesAre) {
  const auto answer = profile_of(two_endpoint_trace(), {"--type", "wall"});
  EXPECT_THAT(milliseconds_of(answer["functions"]),
              testing::UnorderedElementsAre("sync.(*Mutex).Lock=30", "net.(*conn).Read=30", "main.price=20",
                                            "main.rank=20", "main.parse=20"));
  EXPECT_NEAR(answer["on_cpu"].GetDouble(), 60 * kMillisecond, kMillisecond);
  EXPECT_NEAR(answer["off_cpu"].GetDouble(), 60 * kMillisecond, kMillisecond);
  EXPECT_THAT(warning_codes(answer), IsEmpty());
}

TEST(Profile, OfAnEndpointHasOnlyWhatIsOnItsPaths) {
  const auto flat = [](const char* type) {
    return milliseconds_of(
        profile_of(two_endpoint_trace(), {"--endpoint", "cart", "--type", type})["functions"]);
  };
  EXPECT_THAT(flat("cpu"), ElementsAre("main.price=20"));
  EXPECT_THAT(flat("wall"), ElementsAre("net.(*conn).Read=30", "main.price=20"));
  EXPECT_THAT(flat("sync"), ElementsAre("sync.(*Mutex).Lock=30"));
  const auto joined = profile_of(two_endpoint_trace(), {"--type", "critical-path"});
  EXPECT_THAT(milliseconds_of(joined["functions"], "cum"),
              testing::IsSupersetOf({"main.serve=70", "main.lookup=30", "main.download=30"}));
}

TEST(Profile, OfCpuWithoutSamplesSaysThatItGuesses) {
  const auto answer = profile_of(encode_text_trace(R"(
     0 1 log 0 a b @ main.main
    30 1 preempt @ main.main main.crunch)"));
  EXPECT_THAT(milliseconds_of(answer["functions"]), ElementsAre("main.crunch=30"));
  EXPECT_THAT(warning_codes(answer), ElementsAre("cpu_time_guessed"));
}

TEST(Profile, OfCpuWithoutSamplesCountsNone) {
  const std::string trace = encode_text_trace(R"(
     0 1 begin 1 cart @ main.serve
    30 1 end 1 @ main.serve)");
  EXPECT_EQ(profile_of(trace)["count"].GetInt(), 0);
  EXPECT_EQ(profile_of(trace, {"--endpoint", "cart"})["count"].GetInt(), 0);
  EXPECT_THAT(run_profile_of(trace, {}).out, HasSubstr("cores)\n"));
}

TEST(Profile, OfDotnetOnWindowsKnowsAWaitByItsCaller) {
  RequestScript script;
  for (int time = 2; time <= 40; time += 2) {
    script.at(time, 1).sample("Shop.Price Shop.Main");
    script.at(time, 2).sample("System.IO.Pipes.PipeStream.ReadCore System.IO.Pipes.PipeStream.Read", true);
    script.at(time, 3).sample("System.ConsolePal.ReadKey Shop.Prompt", true);
    script.at(time, 4).sample("Interop.Kernel32.ReadFile Shop.Load", true);
    script.at(time, 5).sample("System.Threading.PortableThreadPool.IOCompletionPoller.Poll", true);
    script.at(time, 6).sample("System.ServiceProcess.ServiceBase.Run Shop.Host", true);
    script.at(time, 7).sample("Shop.OnKey System.ConsolePal.ReadKey", true);
  }
  EXPECT_THAT(milliseconds_of(profile_of(script.bytes())["functions"]),
              ElementsAre("Shop.OnKey=39", "Shop.Price=39"));
}

TEST(Profile, OfNoBlockingIsAnAnswer) {
  EXPECT_EQ(profile_of(two_endpoint_trace(), {"--type", "syscall"})["total"].GetInt64(), 0);
}

TEST(Profile, OfDotnetTellsWorkFromWaitingAndWeighsSamplesByTheirGaps) {
  RequestScript script;
  for (int time = 2; time <= 40; time += 2) {
    script.at(time, 1).sample("System.Threading.Thread.PollGC Shop.Price Shop.Main");
    script.at(time, 2).sample("System.Threading.LowLevelLifoSemaphore.WaitNative", true);
    script.at(time, 3).sample("System.Threading.Thread.Sleep Shop.Nap", true);
  }
  const std::string trace = script.bytes();
  EXPECT_THAT(milliseconds_of(profile_of(trace)["functions"]), ElementsAre("Shop.Price=39"));
  const auto wall = profile_of(trace, {"--type", "wall"});
  EXPECT_THAT(milliseconds_of(wall["functions"], "cum_off_cpu"), Contains("Shop.Nap=39"));
  EXPECT_NEAR(wall["off_cpu"].GetDouble(), 78 * kMillisecond, kMillisecond);
}

TEST(Profile, OfARecordingOfMemoryIsOfAllocations) {
  DotnetScript script;
  script.load(0x1000, "Shop::Render");
  script.allocate({0x1010}, 300'000);
  script.collect({0x1010}, {});
  const std::string trace = script.bytes();
  EXPECT_THAT(rows_of(profile_of(trace)["functions"], "flat"), ElementsAre("Shop.Render=300000"));
  EXPECT_THAT(rows_of(profile_of(trace, {"--type", "gc-triggers"})["functions"], "flat"),
              ElementsAre("Shop.Render=1"));
  EXPECT_THAT(run_profile_of(trace, {"--type", "cpu"}).err, HasSubstr("SampleProfiler"));
}

TEST(Profile, ListsWhatIsPresentForAnUnknownTypeOrEndpoint) {
  const auto refusal = [](std::string_view content, std::vector<std::string> flags) {
    const Outcome outcome = run_profile_of(content, std::move(flags));
    EXPECT_EQ(outcome.exit_code, 1);
    return outcome.err;
  };
  EXPECT_THAT(refusal(recursive_pprof(), {"--type", "heap"}), HasSubstr("one of: samples, cpu"));
  EXPECT_THAT(refusal(two_endpoint_trace(), {"--type", "heap"}),
              HasSubstr("cpu, wall, sync, net, syscall, sched"));
  EXPECT_THAT(refusal(two_endpoint_trace(), {"--endpoint", "till"}), HasSubstr("cart\n  search"));
  EXPECT_THAT(refusal(recursive_pprof(), {"--endpoint", "cart"}), HasSubstr("has no requests"));
}

TEST(Profile, IsTheSameFromAPipeAndSumsAFolder) {
  const TempFolder folder;
  const std::string file = folder.add("a b.txt", two_endpoint_trace());
  const std::vector<std::string> flags{"profile", "-", "--endpoint", "cart", "--json"};
  EXPECT_THAT(milliseconds_of(parse_json(run_longpole(flags, "gzip <'" + file + "' |").out)["functions"]),
              ElementsAre("main.price=20"));

  const TempFolder profiles;
  profiles.add("1", recursive_pprof());
  profiles.add("2", recursive_pprof());
  profiles.add("notes.txt", "from the night of the outage");
  const auto sum = parse_json(run_longpole({"profile", profiles.path(), "--json"}).out);
  EXPECT_EQ(sum["total"].GetInt64(), 200 * kMillisecond);
  EXPECT_EQ(sum["duration_ns"].GetInt64(), 20 * kSecond);
}

TEST(Profile, ShowsControlCharactersAsText) {
  const std::string text = run_profile_of(cpu_pprof({{"main.\x1b[2Jwipe", 1}}), {"--tree"}).out;
  EXPECT_THAT(text, HasSubstr("wipe"));
  EXPECT_THAT(text, testing::Not(HasSubstr("\x1b")));
}

using ProfileCorpus = CorpusTest;

TEST_F(ProfileCorpus, TheTopFiveAreThoseOfPprof) {
  const int count = for_each_file("pprof", [](const std::string& path, const JsonValue& figures) {
    for (const auto& [type, top] : figures["top5_flat"].GetObject()) {
      const auto answer =
          parse_json(run_longpole({"profile", path, "--type", type.GetString(), "--json"}).out);
      for (unsigned rank = 0; rank < top.Size(); ++rank) {
        EXPECT_STREQ(answer["functions"][rank]["function"].GetString(), top[rank][0].GetString());
        EXPECT_EQ(answer["functions"][rank]["flat"].GetInt64(), top[rank][1].GetInt64());
      }
    }
  });
  EXPECT_GE(count, 14);
}

TEST_F(ProfileCorpus, TheBlockingProfilesAreThoseOfGoToolTrace) {
  int compared = 0;
  for_each_file("go-trace", [&](const std::string& path, const JsonValue& figures) {
    if (!figures.HasMember("profiles") || figures["profiles"].IsNull()) return;
    for (const auto& [type, expected] : figures["profiles"].GetObject()) {
      if (expected.IsNull()) continue;
      SCOPED_TRACE(type.GetString());
      const auto answer =
          parse_json(run_longpole({"profile", path, "--type", type.GetString(), "--json"}).out);
      EXPECT_NEAR(answer["total"].GetDouble(), expected["delay_ns"].GetDouble(),
                  expected["delay_ns"].GetDouble() / 100);
      EXPECT_EQ(answer["count"].GetInt64(), expected["count"].GetInt64());
      ++compared;
    }
  });
  EXPECT_GE(compared, 120);
}

}  // namespace
}  // namespace longpole
