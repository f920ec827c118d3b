// Watch logs that other tools have handled, or that have lines of other kinds.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using boost::replace_all_copy;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string gc_line(int second, const std::string& in_front = "") {
  return fmt::format(R"({{{}"type":"gc","runtime":"go","time":"2026-01-31T03:00:{:02}Z",)"
                     R"("offset_ns":{}000000000,"heap_bytes":5000,"pause_ns":70}})"
                     "\n",
                     in_front, second, second);
}

Outcome run_on_log(const std::string& command, const std::string& log) {
  const TempFolder folder;
  return run_longpole({command, "--json", "-"}, "cat " + folder.add("log", log) + " |");
}

std::string deep_stack(int frames) {
  std::string stack = R"("stack":[)";
  for (int frame = 0; frame < frames; ++frame) stack += R"({"function":"main.recurse"},)";
  return stack + R"({"function":"main.main"}],)";
}

TEST(HandledWatchLog, IsReadWithItsStackFirst) {
  for (const int frames : {30, 9000}) {
    const auto answer = parse_json(run_on_log("memory", gc_line(1, deep_stack(frames)) + gc_line(2)).out);
    EXPECT_EQ(answer["collections"].GetInt(), 2);
    EXPECT_THAT(rows_of(answer["gc_triggers"], "count"), testing::Contains("main.recurse=1"));
  }
}

TEST(WatchLog, IsOneWatchThoughItBeganBetweenTwoMicroseconds) {
  const std::string log = replace_all_copy(gc_line(1), "1000000000", "999999900") +
                          replace_all_copy(gc_line(2), "2000000000", "2000000800");
  EXPECT_EQ(parse_json(run_on_log("info", log).out)["watches"].GetInt(), 1);
}

TEST(HandledWatchLog, GivesTheSameAnswerHoweverItIsSpelt) {
  const std::string log = gc_line(1) + gc_line(2);
  const std::string indented =
      replace_all_copy(replace_all_copy(replace_all_copy(log, ",", ",\n  "), "{", "{\r\n  "), "}", "\n}");
  const std::string floats = replace_all_copy(replace_all_copy(log, "000000000", "e9"), ":70", ":70.0");
  const std::string zeros = std::string(999, '\0') + gc_line(1) + std::string(9, '\0') + gc_line(2);
  const Outcome expected = run_on_log("memory", log);
  EXPECT_EQ(parse_json(expected.out)["pause_ns"].GetInt(), 140);
  for (const std::string& form : {indented, floats, zeros, replace_all_copy(log, "31T", "31 ")})
    EXPECT_EQ(run_on_log("memory", form).out, expected.out);
}

TEST(HandledWatchLog, LosesOnlyABadFirstLineAndSaysWhy) {
  const std::vector<std::pair<std::string, std::string>> first_lines{
      {gc_line(1).substr(60), "1 cut short or not a JSON object, at line 1"},
      {"nohup: ignoring input\n", "1 cut short or not a JSON object, at line 1"},
      {gc_line(1, R"("note":")" + std::string(5 << 20, 'x') + "\","),
       "1 over the limit of 4 MiB, at line 1"}};
  for (const auto& [first, cause] : first_lines) {
    const Outcome outcome = run_on_log("memory", first + gc_line(2) + gc_line(3));
    EXPECT_EQ(parse_json(outcome.out)["collections"].GetInt(), 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST(HandledWatchLog, CountsEachKindOfLineThatItLeavesOut) {
  const std::string of_new_type = replace_all_copy(gc_line(2), "\"gc\"", "\"jit\"");
  const std::string log = gc_line(1) + of_new_type + of_new_type + replace_all_copy(gc_line(3), "go", "jvm") +
                          replace_all_copy(gc_line(4), "4000000000", "null") +
                          replace_all_copy(gc_line(5), "70", "\"70\"");
  const auto answer = parse_json(run_on_log("memory", log).out);
  EXPECT_EQ(answer["collections"].GetInt(), 1);
  EXPECT_STREQ(answer["warnings"][0]["code"].GetString(), "bad_log_lines");
  EXPECT_THAT(answer["warnings"][0]["message"].GetString(),
              HasSubstr("5 lines of standard input: 2 of the unknown type jit, from line 2; 1 of the unknown "
                        "runtime jvm, at line 4; 1 without a valid offset_ns, at line 5; 1 without a valid "
                        "pause_ns, at line 6"));

  const Outcome of_none = run_on_log("memory", of_new_type);
  EXPECT_EQ(of_none.exit_code, 1);
  EXPECT_THAT(of_none.err, AllOf(HasSubstr("unknown type jit"), HasSubstr("upgrade")));
  EXPECT_THAT(warning_codes(parse_json(run_on_log("info", gc_line(1, R"("schema_version":2,)")).out)),
              ElementsAre("newer_format"));
}

TEST(WatchLogInfo, CountsWhatTheLogHolds) {
  const std::string log =
      gc_line(1) + gc_line(4) +
      R"({"type":"allocations","runtime":"go","time":"2026-01-31T03:00:05Z","offset_ns":5000000000,"bytes":9,"samples":3})"
      "\n"
      R"({"type":"lost","runtime":"go","time":"2026-01-31T03:01:01Z","offset_ns":7,"events":12})"
      "\n"
      R"({"type":"summary","runtime":"go"})";
  const auto info = parse_json(run_on_log("info", log).out);
  EXPECT_STREQ(info["format"].GetString(), "watch-log");
  EXPECT_STREQ(info["start"].GetString(), "2026-01-31T03:00:01.000000Z");
  EXPECT_EQ(info["duration_ns"].GetInt64(), 60 * kSecond);
  EXPECT_EQ(info["watches"].GetInt(), 2);
  EXPECT_EQ(info["collections"].GetInt(), 2);
  EXPECT_EQ(info["allocation_samples"].GetInt(), 3);
  EXPECT_EQ(info["events_lost"].GetInt(), 12);
  EXPECT_EQ(info["events_total"].GetInt(), 4);
  EXPECT_FALSE(info["truncated"].GetBool());
  EXPECT_THAT(warning_codes(info), IsEmpty());
  EXPECT_TRUE(parse_json(run_on_log("info", log.substr(0, log.size() - 3)).out)["truncated"].GetBool());
  EXPECT_THAT(run_longpole({"info", LONGPOLE_ROOT "/tests/stored/0.1.0/gc.log"}).out,
              HasSubstr("gc.log: watch log of .NET"));
}

}  // namespace
}  // namespace longpole
