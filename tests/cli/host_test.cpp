// A slow machine, from recordings: with the kernel's evidence beside them, without it, and with a bad one.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "io/file_source.h"
#include "recording/host_file.h"
#include "runtimes/go/go_runtime.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/request_script.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::Contains;

using testing::HasSubstr;
using testing::Not;

std::string host_recording(const std::string& name) {
  return LONGPOLE_ROOT "/tests/recordings/host/" + name;
}

struct HostAnswer {
  explicit HostAnswer(const std::string& file, const std::string& flag = "--all") {
    const Outcome outcome = run_longpole({"latency", file, "--json", flag});
    const auto json = parse_json(outcome.out);
    evidence = json["host"]["evidence"].GetString();
    kind = json["finding"]["kind"].GetString();
    text = fmt::format("{} {}", json["finding"]["text"].GetString(), json["finding"]["next"].GetString());
    for (const JsonValue& each : json["warnings"].GetArray()) warnings += each["message"].GetString();
  }

  std::string evidence;
  std::string kind;
  std::string text;
  std::string warnings;
};

class HostFiles : public testing::Test {
 protected:
  TempFolder folder;
  const std::string evidence = read_file(host_recording("job.trace.host"));
  const std::string trace = folder.add("job.trace", read_file(host_recording("job.trace.zst")));
};

TEST(HostFinding, SaysWhatToChange) {
  EXPECT_THAT(HostAnswer(host_recording("job.trace.zst")).text,
              AllOf(HasSubstr("quota of 0.3 CPU"), HasSubstr("% of the time"), HasSubstr("main.rebuildIndex"),
                    HasSubstr("GOMAXPROCS=1")));
}

TEST(HostFinding, TellsPagingFromCpuWork) {
  EXPECT_EQ(HostAnswer(host_recording("paging.trace.zst")).kind, "paging");
}

TEST(HostFinding, IsOnThePageAndInExports) {
  const std::string job = host_recording("job.trace.zst");
  EXPECT_THAT(run_longpole({"report", job, "-o", "-"}).out, HasSubstr("quota of 0.3 CPU"));
  EXPECT_THAT(run_longpole({"export", job, "--format", "chrome", "-o", "-"}).out,
              HasSubstr("CPU throttling"));
}

// The virtual machine that made this recording was itself under a quota, and stood still for some of every
// 100 ms.
TEST(HostFinding, SomeThrottlingDoesNotHideRealComputation) {
  const HostAnswer answer(host_recording("../go/cpu-between-calls.go-1.26-http.planted.trace.zst"));
  EXPECT_EQ(answer.kind, "running");
  EXPECT_THAT(answer.text, HasSubstr("quota also stopped"));
}

TEST_F(HostFiles, WithoutEvidenceSamplesStillShowAStop) {
  for (const HostAnswer& answer :
       {HostAnswer(trace), HostAnswer(host_recording("job.trace.zst"), "--host=off")}) {
    EXPECT_EQ(answer.evidence, "samples");
    EXPECT_THAT(answer.kind, testing::AnyOf("throttled", "off_cpu"));
  }
}

TEST(HostFinding, StopsBeforeTheRhythmShowsAreTheQuotasToo) {
  const HostAnswer answer(host_recording("bursts.trace.zst"));
  EXPECT_EQ(answer.evidence, "samples");
  EXPECT_EQ(answer.kind, "throttled");
}

// A stop shows only when it ends, which can be after the trace's last byte has come.
TEST_F(HostFiles, ALiveAnswerCountsTheStopsThatItsCopyHas) {
  struct Uninterested : RequestSink {
    bool offer(const Request& /*request*/) override { return false; }
    void take(const Request& /*request*/, const Path& /*path*/, std::vector<Annotation> /*notes*/) override {}
  };
  const auto throttled_in = [](Input& input) {
    Uninterested sink;
    StackTable stacks;
    Sinks sinks;
    sinks.requests.emplace(sink, stacks, input.warnings());
    return go::runtime().read(input, sinks).catalog.host.throttled;
  };
  const std::string copy = trace + ".copy";
  Warnings warnings;
  Input live(Input::Stream{"a service", {copy}, [&] { return open_file(trace); }}, {kNeverStop, warnings});
  const HostEvidence whole = parse_host_evidence(evidence).value();
  live.set_host([&, readings = 0](Nanos since) mutable {
    HostEvidence seen = whole;
    const bool is_for_the_copy = readings++ > 0 && since == -kForever;
    if (is_for_the_copy) {
      seen.until += kMillisecond;
      seen.stops.push_back(
          {.start = whole.until - 200 * kMillisecond, .end = seen.until, .kind = Kind::throttled});
    }
    return seen;
  });
  const Nanos at_the_time = throttled_in(live);
  Input saved(Input::File{copy});
  Input without_the_last_stop(Input::File{host_recording("job.trace.zst")});
  EXPECT_GT(at_the_time, throttled_in(without_the_last_stop));
  EXPECT_EQ(at_the_time, throttled_in(saved));
}

TEST_F(HostFiles, BadEvidenceIsLeftOutWithItsReason) {
  std::string changed = evidence;
  changed[changed.find("\"throttled\",") + 14] ^= 1;
  std::string newer = evidence;
  newer[newer.find("\"format\":1") + 9] = '2';
  for (const auto& [text, reason] : {std::pair(evidence.substr(0, evidence.size() / 2), "damaged"),
                                     {changed, "damaged"},
                                     {"", "damaged"},
                                     {"{}", "something else"},
                                     {newer, "newer"},
                                     {read_file(host_recording("paging.trace.host")), "another"}}) {
    folder.add("job.trace.host", text);
    const HostAnswer answer(trace);
    EXPECT_EQ(answer.evidence, "samples") << reason;
    EXPECT_THAT(answer.warnings, HasSubstr(reason));
  }
}

TEST_F(HostFiles, DamageNeverGivesOtherStops) {
  const HostEvidence whole = parse_host_evidence(evidence).value();
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases on every run.
  for (int round = 0; round < 1000; ++round) {
    std::string text = evidence;
    text[random() % text.size()] = "0123456789-[],\"e"[random() % 16];
    try {
      EXPECT_EQ(parse_host_evidence(text).value_or(whole).stops, whole.stops) << text;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::AnyOf(HasSubstr("damaged"), HasSubstr("newer")));
    }
  }
}

TEST_F(HostFiles, AnyNameOfACommandComesBackAsText) {
  const std::string json =
      host_evidence_json({.stops = {{1, 9, 8, 0, Kind::preempted, ThreadId{1}, "\x1b[2J\xff\"\\"}}});
  EXPECT_THAT(parse_host_evidence("{\"host_evidence\":" + json + "}").value().stops.at(0).rival,
              Not(HasSubstr("\x1b")));
}

TEST_F(HostFiles, SaveTakesTheEvidenceAlongAndLeavesNoneThatIsStale) {
  const std::string copy = folder.path() / "copy.trace";
  run_longpole({"latency", host_recording("job.trace.zst"), "--save", copy});
  EXPECT_EQ(HostAnswer(copy).text, HostAnswer(host_recording("job.trace.zst")).text);
  EXPECT_EQ(HostAnswer(folder.path()).warnings.find("left out"), std::string::npos);
  run_longpole({"latency", trace, "--save", copy});
  EXPECT_FALSE(std::filesystem::exists(copy + ".host"));
}

TEST_F(HostFiles, NothingIsWrittenOverThatIsNotOurs) {
  const std::string notes = folder.add("copy.trace.host", "db1.internal\n");
  const Outcome saved =
      run_longpole({"latency", host_recording("job.trace.zst"), "--save", folder.path() / "copy.trace"});
  EXPECT_THAT(saved.err, HasSubstr("saved without the kernel's evidence"));
  EXPECT_EQ(read_file(notes), "db1.internal\n");
  EXPECT_EQ(run_longpole({"report", trace, "-o", folder.add("job.trace.host", evidence)}).exit_code, 2);
}

TEST_F(HostFiles, BadFlagsAreRefused) {
  EXPECT_THAT(run_longpole({"latency", trace, "--host", "on"}).err, HasSubstr("auto, counters or off"));
  EXPECT_THAT(run_longpole({"latency", trace, "--host-pid", "1"}).err, HasSubstr("running service"));
}

// One request in twenty runs for 60 ms, with no sample in that time.
std::string long_runs(bool with_profiler) {
  std::string script;
  for (int request = 1, time = 0; request <= 200; ++request) {
    script += fmt::format("{} 1 begin {} work @ main.serve\n", time += 7, request);
    if (with_profiler) script += fmt::format("{}.5 1 sample @ main.serve main.render\n", time);
    script += fmt::format("{} 1 end {} @ main.serve\n", time += request % 20 == 0 ? 60 : 1, request);
  }
  return encode_text_trace(script);
}

TEST_F(HostFiles, RunningTimeThatAProfilerMissedWasOffTheCpu) {
  const HostAnswer answer(folder.add("sampled.trace", long_runs(true)));
  EXPECT_EQ(answer.kind, "off_cpu");
  EXPECT_THAT(answer.text, HasSubstr("nr_throttled"));
}

TEST_F(HostFiles, WithNoSamplesAtAllTheVerdictStandsWithADoubt) {
  const HostAnswer answer(folder.add("bare.trace", long_runs(false)));
  EXPECT_EQ(answer.evidence, "none");
  EXPECT_EQ(answer.kind, "running");
  EXPECT_THAT(answer.text, AllOf(HasSubstr("may instead have been stopped"), HasSubstr("nr_throttled")));
}

TEST(HostSamples, ADotnetSamplerThatMissesItsTurnsShowsAStopUnlessTheCollectorHeldIt) {
  for (const bool collects : {false, true}) {
    RequestScript script;
    script.at(0, 1, 1).serve();
    for (const double time : {1, 2, 3, 4, 5}) script.at(time, 1).sample("App.Render");
    if (collects) script.at(5, 2).suspend(1).collect("App.Load").at(61, 2).restart();
    script.at(61, 1).sample("App.Render").at(62, 1, 1).stop();
    EXPECT_THAT(WalkedRequests(script).path(),
                Contains(testing::StartsWith(collects ? "gc_pause" : "off_cpu")));
  }
}

}  // namespace
}  // namespace longpole
