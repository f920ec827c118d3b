#include <gmock/gmock.h>

#include <random>

#include "support/corpus.h"
#include "support/dotnet_script.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

using DotnetCorpus = CorpusTest;

std::string gallery() {
  return LONGPOLE_ROOT "/examples/gallery/gallery.nettrace.zst";
}

TEST_F(DotnetCorpus, InfoEqualsTheReference) {
  const int files = for_each_file("nettrace", [](const std::string& path, const JsonValue& figures) {
    const auto info = parse_json(run_longpole({"info", "--json", path}).out);
    for (const char* name : {"format", "version", "bytes", "pointer_size", "events_total", "events_lost",
                             "threads", "duration_ns", "allocation_tick_bytes"}) {
      EXPECT_TRUE(info[name] == figures[name]) << name;
    }
    EXPECT_TRUE(info["events"] == figures["events_by_id"]);
    EXPECT_TRUE(info["collections"] == figures["gc_count"]);
    EXPECT_TRUE(info["collections_by_generation"] == figures["gc_by_generation"]);
    EXPECT_TRUE(info["collections_by_reason"] == figures["gc_by_reason"]);
    EXPECT_FALSE(info["truncated"].GetBool());
  });
  EXPECT_GE(files, 9);
}

TEST_F(DotnetCorpus, MemoryAndEventsCountTheSame) {
  for_each_file("nettrace", [](const std::string& path, const JsonValue& figures) {
    const auto answer = parse_json(run_longpole({"memory", "--json", path}).out);
    EXPECT_EQ(answer["collections"].GetInt(), figures["gc_count"].GetInt());
    const double ticks = figures["allocation_tick_bytes"].GetDouble();
    EXPECT_NEAR(answer["allocated_bytes"].GetDouble(), ticks, ticks / 20);
    if (figures["events_total"].GetInt() > 10'000) return;
    EXPECT_EQ(std::ranges::count(run_longpole({"events", "--no-stacks", path}).out, '\n'),
              figures["events_total"].GetInt());
  });
}

TEST_F(DotnetCorpus, TheShopsAllocatorsAreNamed) {
  for (const char* name : {"dotnet/shop-net8.nettrace", "dotnet/shop-net10.nettrace"}) {
    const auto answer = parse_json(run_longpole({"memory", "--json", path_of(name)}).out);
    EXPECT_STREQ(answer["allocations"][0]["function"].GetString(), "App.SmallGarbage");
    EXPECT_STREQ(answer["allocations"][1]["function"].GetString(), "App.LargeBuffer");
    EXPECT_THAT(rows_of(answer["gc_triggers"], "count"),
                testing::ElementsAre("App.SmallGarbage=11", "App.Induce=1"));
    EXPECT_GE(answer["resolved_frames"].GetDouble(), 0.99);
  }
}

TEST_F(DotnetCorpus, AFileCutBeforeItsRundownAnswersAndSaysWhatIsUnnamed) {
  const TempFolder folder;
  const std::string cut = read_file(path_of("dotnet/shop-net8.nettrace")).substr(0, 400'000);
  const Outcome outcome = run_longpole({"memory", "--json", folder.add("cut.nettrace", cut)});
  const auto answer = parse_json(outcome.out);
  EXPECT_STREQ(answer["allocations"][0]["function"].GetString(), "App.SmallGarbage");
  EXPECT_LT(answer["resolved_frames"].GetDouble(), 0.9);
  EXPECT_THAT(warning_codes(answer), Contains("truncated"));
  EXPECT_THAT(outcome.err, HasSubstr("% of frames: the file is cut before the end of its rundown"));
}

TEST_F(DotnetCorpus, TheOlderFormatIsRefusedByName) {
  const Outcome outcome = run_longpole({"info", path_of("dotnet/perfview-core2.1-tracelogging.netperf")});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("netperf format"));
}

void expect_no_crash(const std::string& original, int rounds) {
  const TempFolder folder;
  std::mt19937 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same damage on every run.
  for (int round = 0; round < rounds; ++round) {
    std::string damaged = original;
    for (auto count = 1 + random() % (4 + damaged.size() / 2000); count > 0; --count) {
      const std::size_t at = random() % damaged.size();
      std::fill_n(&damaged[at], std::min<std::size_t>(1 + random() % 8, damaged.size() - at),
                  round % 3 == 0 ? '\xff' : static_cast<char>(random()));
    }
    const std::string path = folder.add("damaged", damaged);
    for (const std::vector<std::string>& arguments :
         {std::vector<std::string>{"info", path}, {"events", path}, {"memory", "--leaks", path}}) {
      const Outcome outcome = run_longpole(arguments);
      ASSERT_THAT(outcome.exit_code, AnyOf(0, 1)) << round << ": " << outcome.err;
      ASSERT_THAT(outcome.err, Not(AnyOf(HasSubstr("fault in longpole"), HasSubstr("Sanitizer"),
                                         HasSubstr("runtime error"))));
    }
  }
}

TEST_F(DotnetCorpus, SeededDamageNeverCrashes) {
  expect_no_crash(read_file(path_of("dotnet/synthetic-v6.nettrace")), 40);
  expect_no_crash(read_file(path_of("dotnet/shop-net10.nettrace")), 6);
}

TEST(DotnetFiles, SeededDamageToCollectionsNeverCrashes) {
  DotnetScript script;
  for (std::uint32_t round = 0; round < 12; ++round) {
    script.load(0x100, "App+<A>d__1::MoveNext");
    script.sampling_scale(2);
    script.allocate({0x100}, 1000, 0x1000 + round);
    script.sample({0x100}, 1000);
    script.collect(
        {0x100},
        {.generation = round % 3, .generations = {{0, {0x1000, 0x100}}}, .survivors = {{0x1000, 6, 0x1001}}});
    script.wait(kSecond);
  }
  expect_no_crash(script.bytes(), 60);
}

TEST(DotnetFiles, TheDemoNamesTheGallerysThreeFaults) {
  const auto answer = parse_json(run_longpole({"memory", "--json", "--leaks", gallery()}).out);
  EXPECT_STREQ(answer["retained"][0]["function"].GetString(), "Gallery.History.Remember");
  EXPECT_STREQ(answer["allocations"][0]["function"].GetString(), "Gallery.Albums.RenderAsync");
  EXPECT_STREQ(answer["allocations"][1]["function"].GetString(), "Gallery.Photos.Thumbnail");
  EXPECT_THAT(warning_codes(answer), testing::IsEmpty());
}

TEST(DotnetFiles, APipeGivesTheSameAnswerAsAFile) {
  const auto from_file = parse_json(run_longpole({"memory", "--json", gallery()}).out);
  const auto from_pipe = parse_json(run_longpole({"memory", "--json", "-"}, "cat '" + gallery() + "' |").out);
  EXPECT_TRUE(from_pipe["allocations"] == from_file["allocations"]);
  EXPECT_GE(from_pipe["resolved_frames"].GetDouble(), 0.99);
}

TEST(DotnetFiles, LostEventsAreCountedByEveryCommand) {
  DotnetScript script;
  script.collect({}, {});
  script.lose(1200);
  script.collect({}, {});
  script.lose(34);
  const TempFolder folder;
  const std::string path = folder.add("lossy.nettrace", script.bytes());
  for (const char* command : {"info", "events", "memory"}) {
    EXPECT_THAT(run_longpole({command, path}).err, HasSubstr("1,234 events")) << command;
    EXPECT_THAT(run_longpole({command, "--json", path}).out, HasSubstr("\"code\":\"events_lost\""))
        << command;
  }
}

TEST(DotnetFiles, NamesCannotSteerTheTerminal) {
  DotnetScript script;
  script.load(0x100, "App::Run\x1b[2J\r");
  script.allocate({0x100, 0x100}, 1000, 0, "Type\x1b]0;x\x07");
  const TempFolder folder;
  const std::string path = folder.add("steering.nettrace", script.bytes());
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{"events", path}, {"memory", path}, {"memory", "--all", path}}) {
    EXPECT_THAT(run_longpole(arguments).out,
                AllOf(HasSubstr("Run\\x1b[2J"), Not(HasSubstr("\x1b")), Not(HasSubstr("\r"))));
  }
}

TEST(DotnetFiles, MisuseIsAUsageError) {
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"memory"},
                                             {"memory", "--pid", "x"},
                                             {"memory", "--pid", "99999999", gallery()},
                                             {"memory", gallery(), "--allocations", "some"},
                                             {"memory", gallery(), "--allocations", "off", "--leaks"},
                                             {"memory", gallery(), "--since", "2s", "--until", "1s"},
                                             {"events", gallery(), "--goroutine", "1"},
                                             {"watch", gallery()},
                                             {"watch", "99999999", "--log", "x", "--log-size", "64"},
                                             {"watch", "99999999", "--log-size", "64MB"}}) {
    EXPECT_EQ(run_longpole(arguments).exit_code, 2) << testing::PrintToString(arguments);
  }
}

}  // namespace
}  // namespace longpole
