// Files as people keep them give the answer of a clean one.
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "support/corpus.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr std::string_view kLogLine =
    R"({"type":"gc","runtime":"go","time":"2024-01-01T00:00:01Z","offset_ns":1000000000,"reason":"induced",)"
    R"("heap_bytes":5,"stack":[{"function":"main.force"}]})";

// Runs `prepare` in a new folder, where "clean" is the file, and then the command on `source`.
Outcome run_on(const std::string& file, const std::string& prepare, Words command,
               const std::string& source) {
  command.insert(command.begin() + 1, source);
  command.emplace_back("--json");
  return run_longpole(command, "cp " + shell_word(file) + " clean; " + prepare);
}

// Without the fields that say where it came from and, in a profile's version, how it was compressed.
checked_json::Document answer_in(const Outcome& outcome) {
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  checked_json::Document answer = parse_json(outcome.out.substr(outcome.out.rfind("\n{") + 1));
  for (const char* field : {"source", "file", "version"}) answer.EraseMember(field);
  if (answer.HasMember("endpoints")) {
    for (auto& endpoint : answer["endpoints"].GetArray()) {
      endpoint.EraseMember("slowest");
      for (auto& cause : endpoint["causes"].GetArray()) cause.EraseMember("example");
    }
  }
  return answer;
}

void expect_same_in_every_form(const std::string& file, const std::vector<Words>& commands) {
  const std::vector<std::pair<std::string, std::string>> forms{
      {"gzip -1 <clean >a.txt;", "a.txt"},
      {"zstd -q <clean >'é 日本.gz';", "é 日本.gz"},
      {"{ head -c 5 clean | gzip; tail -c +6 clean | gzip -1; head -c 999 /dev/zero; } |", "-"},
      {"{ head -c 100 clean | zstd -q; tail -c +101 clean | zstd -q; } | gzip -1 |", "-"},
      {"cat clean |", "/dev/stdin"}};
  for (const Words& command : commands) {
    const checked_json::Document clean = answer_in(run_on(file, "", command, "clean"));
    for (const auto& [prepare, source] : forms)
      EXPECT_TRUE(answer_in(run_on(file, prepare, command, source)) == clean)
          << command[0] << ": " << prepare;
    if (command[0] == "info" || command[0] == "events") continue;
    const std::string clutter =
        "mkdir -p 'my dir/sub'; cd 'my dir'; cp ../clean .hidden; cp ../clean sub; cp ../clean 'a b.txt'; "
        "echo hi "
        ">README; echo {} >a.trace; touch empty; head -c 999 /bin/sh >core; tar czf old.tgz sub; mkfifo "
        "pipe; cd ..;";
    EXPECT_TRUE(answer_in(run_on(file, clutter, command, "my dir")) == clean) << command[0] << " on a folder";
  }
}

TEST(KeptInputs, GoTrace) {
  expect_same_in_every_form(
      shop_trace(),
      {{"info"}, {"events", "--until", "1ms"}, {"latency"}, {"memory"}, {"profile", "--type", "sync"}});
}

using KeptCorpus = CorpusTest;

TEST_F(KeptCorpus, LegacyGoTrace) {
  expect_same_in_every_form(path_of("go/gosrc-user_task_region_1_21.trace"),
                            {{"info"}, {"events"}, {"latency"}, {"memory"}, {"profile", "--type", "sync"}});
}

TEST_F(KeptCorpus, Nettrace) {
  expect_same_in_every_form(path_of("dotnet/synthetic-v6.nettrace"), {{"info"}, {"events"}, {"memory"}});
}

TEST_F(KeptCorpus, Profile) {
  expect_same_in_every_form(path_of("pprof/http-go1.26-heap.pprof"), {{"info"}, {"memory"}, {"profile"}});
}

TEST_F(KeptCorpus, AFoldersProfilesGiveWayToItsTracesAndAnUnreadableTraceIsNamed) {
  const TempFolder folder;
  folder.add("a.pprof", read_file(path_of("pprof/caddy-cpu.pprof")));
  folder.add("b.trace", read_file(path_of("go/gosrc-http_1_10.trace")));
  folder.add("c.trace", read_file(path_of("go/http-go1.22.trace")));
  for (const char* command : {"latency", "memory"}) {
    const Outcome outcome = run_longpole({command, folder.path()});
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("b.trace"), HasSubstr("1.10"), testing::Not(HasSubstr("a.pprof"))));
  }
}

TEST_F(KeptCorpus, GiveTheSameExportDiffAndReport) {
  const std::string file = shell_word(path_of("go/gosrc-user_task_region_1_21.trace"));
  const std::string clean = "cp " + file + " x;";
  for (const Words& command : {Words{"export", "x", "--format", "folded", "--type", "wall"},
                               Words{"export", "x", "--format", "chrome"}, Words{"diff", "x", "x", "--json"},
                               Words{"report", "x", "-o", "-"}}) {
    const Outcome expected = run_longpole(command, clean);
    EXPECT_EQ(expected.exit_code, 0) << expected.err;
    EXPECT_EQ(run_longpole(command, "gzip <" + file + " | zstd -q >x;").out, expected.out) << command[0];
    const Outcome of_folder = run_longpole(command, "mkdir x; gzip <" + file + " >x/a; echo hi >x/b.trace;");
    EXPECT_EQ(of_folder.exit_code, 0) << of_folder.err;
    EXPECT_EQ(of_folder.err, expected.err);
  }
}

TEST(KeptInputs, WatchLog) {
  const TempFolder folder;
  const std::string line(kLogLine);
  const std::string clean = folder.add("log", line + "\n" + line + "\n");
  expect_same_in_every_form(clean, {{"memory"}});
  const std::string edited =
      folder.add("edited", "\xef\xbb\xbf\r\n" + line + "\r\n \t\r\n\n\xef\xbb\xbf" + line);
  const checked_json::Document answer = answer_in(run_on(edited, "", {"memory"}, "clean"));
  EXPECT_EQ(answer["collections"].GetInt(), 2);
  EXPECT_TRUE(answer == answer_in(run_on(clean, "", {"memory"}, "clean")));
}

TEST(KeptInputs, ThatArePackedAreNamedWithHowToUnpackThem) {
  const std::vector<Words> cases{{"tar czf x clean;", "tar archive", "tar xf"},
                                 {"zip -q - clean >x;", "zip archive", "unzip"},
                                 {R"(printf '\3757zXZ\0\0' >x;)", "xz", "Unpack"},
                                 {"mkdir x; tar czf x/a.tgz clean;", "no recording", "tar xf"}};
  for (const Words& each : cases) {
    for (const char* command : {"latency", "memory"}) {
      const Outcome outcome = run_on(shop_trace(), each[0], {command}, "x");
      EXPECT_EQ(outcome.exit_code, 1);
      EXPECT_THAT(outcome.err, AllOf(HasSubstr(each[1]), HasSubstr(each[2])));
    }
  }
}

TEST(KeptInputs, ThatExpandWithoutEndAreRefused) {
  const TempFolder folder;
  const std::string log = folder.add("log", kLogLine);
  const Outcome outcome =
      run_on(log, "{ cat clean; yes '' | head -c 999; cat /dev/zero; } | zstd -q |", {"memory"}, "-");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("500 times its size"));
}

}  // namespace
}  // namespace longpole
