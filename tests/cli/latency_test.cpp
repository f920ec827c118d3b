#include <gmock/gmock.h>

#include <sstream>

#include "base/text.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Latency, ExplainsTheDemoAsTheReadmeShowsIt) {
  const Outcome outcome = run_longpole({"latency", "examples/shop/shop.trace"},
                                       "ln -s " + shell_word(LONGPOLE_ROOT) + "/examples; COLUMNS=116");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, HasSubstr("wait for an HTTP response in main.(*priceList).reload"));
  EXPECT_THAT(read_file(LONGPOLE_ROOT "/README.md"), HasSubstr(outcome.out));
}

TEST(Latency, GivesAnExampleWhosePathTilesItAndHoldsTheCause) {
  const auto report = parse_json(run_longpole({"latency", shop_trace(), "--json"}).out);
  EXPECT_EQ(report["schema_version"].GetInt(), 1);
  const JsonValue& cause = report["endpoints"][0]["causes"][0];
  EXPECT_STREQ(cause["chain"][0]["role"].GetString(), "request");
  EXPECT_STREQ(cause["chain"][0]["kind"].GetString(), "lock");

  const auto request = parse_json(
      run_longpole({"latency", shop_trace(), "--json", "--request", cause["example"].GetString()}).out);
  std::int64_t reached = request["start_ns"].GetInt64();
  std::int64_t in_cause = 0;
  for (const JsonValue& segment : request["path"].GetArray()) {
    EXPECT_EQ(segment["start_ns"].GetInt64(), reached);
    reached += segment["duration_ns"].GetInt64();
    in_cause += segment["function"] == cause["function"] ? segment["duration_ns"].GetInt64() : 0;
  }
  EXPECT_EQ(reached - request["start_ns"].GetInt64(), request["duration_ns"].GetInt64());
  EXPECT_GT(in_cause, request["duration_ns"].GetInt64() / 2);
}

TEST(Latency, DrawsTheSlowestRequestWithItsRegionsAndLogs) {
  const auto report = parse_json(run_longpole({"latency", shop_trace(), "--json"}).out);
  const std::string id = report["endpoints"][0]["slowest"][0]["id"].GetString();
  EXPECT_THAT(run_longpole({"latency", shop_trace(), "--request", "slowest"}).out,
              AllOf(HasSubstr("Request " + id + " "), HasSubstr("region price items"),
                    HasSubstr("log cart: customer")));
}

TEST(Latency, GivesOneAnswerThroughPipesAndCompression) {
  const std::string trace = shell_word(shop_trace().string());
  const std::string plain = run_longpole({"latency", "-", "--json"}, "cat " + trace + " |").out;
  ASSERT_THAT(plain, HasSubstr("cause_found"));
  const std::string in_two = "{ head -c 9999 " + trace + " | gzip; tail -c +10000 " + trace + " | gzip; } |";
  EXPECT_EQ(run_longpole({"latency", "-", "--json"}, in_two).out, plain);
  EXPECT_EQ(run_longpole({"latency", "-", "--json"}, "zstd -c " + trace + " |").out, plain);
}

TEST(Latency, KeepsTextFromATraceAsText) {
  const TempFolder folder;
  const std::string name = "\x1b[2J'$(id)\"\xff";
  const std::string file = folder.add(
      "a b.trace",
      encode_text_trace("0 1 begin 1 " + name + " @ main.\x1b]0;x\n1 1 log 1 k \x1b[31m\n2 1 end 1"));
  for (const std::vector<std::string>& command :
       std::vector<std::vector<std::string>>{{"latency", file},
                                             {"latency", file, "--endpoint", name},
                                             {"latency", file, "--request", "1", "--all"},
                                             {"latency", file, "--json"},
                                             {"latency", file, "--endpoint", "other"},
                                             {"info", file},
                                             {"events", file}}) {
    const Outcome outcome = run_longpole(command);
    EXPECT_THAT(outcome.out + outcome.err,
                AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))))
        << command.back();
  }
  // The suggested command must work as printed.
  const std::string text = run_longpole({"latency", file}).out;
  const std::string suggested = text.substr(text.rfind("longpole latency ") + std::string("longpole").size());
  EXPECT_THAT(run_longpole({}, "again() { \"$1\"" + suggested + "}; again").out, HasSubstr("1 request"));
}

TEST(Latency, PoolsAFolderAndCountsWhatTwoSnapshotsShareOnce) {
  const TempFolder folder;
  const std::string shared = "5 1 begin 2 r\n7 1 end 2\n";
  folder.add("a.trace", encode_text_trace("1 1 begin 1 r\n2 1 end 1\n" + shared));
  const std::string later = folder.add("b.trace", encode_text_trace(shared + "8 1 begin 3 r\n17 1 end 3"));
  folder.add("other process", encode_text_trace("50 1 begin 3 r\n53 1 end 3"));
  folder.add("a.json", "{}");
  folder.add("broken.trace", "go 1.26 tr");

  const auto report = parse_json(run_longpole({"latency", folder.path(), "--json"}).out);
  EXPECT_EQ(report["endpoints"][0]["requests"].GetInt(), 4);
  EXPECT_STREQ(report["warnings"][0]["code"].GetString(), "duplicate_requests");
  EXPECT_THAT(report["warnings"][1]["message"].GetString(), HasSubstr("broken.trace"));
  const JsonValue& slowest = report["endpoints"][0]["slowest"];
  EXPECT_EQ(slowest[0]["source"].GetString(), later);
  EXPECT_THAT(run_longpole({"latency", folder.path(), "--request", slowest[1]["id"].GetString()}).out,
              HasSubstr("took 3.00 ms"));
  EXPECT_THAT(run_longpole({"latency", later, "--request", slowest[0]["id"].GetString()}).out,
              HasSubstr("took 9.00 ms"));
}

TEST(Latency, TakesAHandlerByPatternAndSaysWhatThatMisses) {
  const TempFolder folder;
  const std::string file = folder.add("t", encode_text_trace(R"(
    0 1 block chan_receive @ main.consume runtime.chanrecv2
    1 0 wake 1
    1 1 syscall @ main.consume main.(*worker).handleJob syscall.Read
    4 1 return
    4 1 block chan_receive @ main.consume runtime.chanrecv2)"));
  EXPECT_THAT(run_longpole({"latency", file}).err, HasSubstr("--handler REGEX"));
  const auto report =
      parse_json(run_longpole({"latency", file, "--handler", "main.(*worker).handleJob", "--json"}).out);
  EXPECT_STREQ(report["requests_from"].GetString(), "handler");
  EXPECT_STREQ(report["endpoints"][0]["name"].GetString(), "main.(*worker).handleJob");
  EXPECT_STREQ(report["warnings"][0]["code"].GetString(), "handler_runs");
  EXPECT_THAT(run_longpole({"latency", file, "--handler", "handle.*"}).out,
              HasSubstr("--handler 'handle.*' --request 1-1"));

  const Outcome of_the_loop = run_longpole({"latency", file, "--handler", "consume"});
  EXPECT_EQ(of_the_loop.exit_code, 1);
  EXPECT_THAT(of_the_loop.err, HasSubstr("not the loop around it"));
  EXPECT_EQ(run_longpole({"latency", file, "--handler", "main.(*x"}).exit_code, 2);
  EXPECT_EQ(run_longpole({"latency", file, "--handler", "x", "--requests", "tasks"}).exit_code, 2);
}

TEST(Events, AreFilteredByGoroutineAndTime) {
  const TempFolder folder;
  const std::string file = folder.add("t", encode_text_trace(R"(
    0 1 block sync @ main.serve:7 sync.(*Mutex).Lock
    1 3 syscall @ main.other
    2 2 wake 1 @ main.holder
    9 1 exit)"));
  std::vector<std::string> types;
  std::istringstream lines(
      run_longpole({"events", file, "--json", "--goroutine", "1", "--since", "1ms", "--until", "5ms"}).out);
  for (std::string line; std::getline(lines, line);) types.emplace_back(parse_json(line)["type"].GetString());
  EXPECT_THAT(types, testing::ElementsAre("GoUnblock", "GoStart"));
  EXPECT_THAT(run_longpole({"events", file}).out,
              AllOf(HasSubstr("GoBlock reason=sync"), HasSubstr("main.serve  /src/main.go:7")));
}

TEST(Events, AreNotReadPastUntil) {
  const TempFolder folder;
  const std::string file = folder.add(
      "t", encode_text_trace("0 1 syscall @ main.first\n9 1 return") + "no batch starts like this");
  EXPECT_THAT(run_longpole({"events", file}).err, HasSubstr("could not be read"));
  const Outcome early = run_longpole({"events", file, "--until", "5ms"});
  EXPECT_THAT(early.out, HasSubstr("main.first"));
  EXPECT_EQ(early.err, "");
}

}  // namespace
}  // namespace longpole
