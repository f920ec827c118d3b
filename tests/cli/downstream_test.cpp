// --downstream on recordings of services that called each other.
#include <gmock/gmock.h>

#include <filesystem>

#include "support/corpus.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The front is 0 and the decoy 1. In "grpc", 2 is at fault; in "replicas", 3 is, and 2 is its healthy twin.
std::string relay(const std::string& name, int service) {
  return LONGPOLE_ROOT "/tests/recordings/downstream/" + name + "." + std::to_string(service) + ".trace.zst";
}

Outcome follow(const std::string& own, const std::vector<std::string>& downstream,
               std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"latency", own});
  for (const std::string& each : downstream) flags.insert(flags.end(), {"--downstream", each});
  return run_longpole(flags);
}

std::string function_found_by(const Outcome& outcome) {
  return parse_json(outcome.out)["finding"]["function"].GetString();
}

using FieldDownstream = CorpusTest;

TEST_F(FieldDownstream, CheckoutLeadsToTheCalleesLockAndTheLoopStaysTheCallers) {
  const std::string caller = field_path_of("otel-sampled-n-plus-one.trace.zst");
  const std::string callee = field_path_of("otel-sampled-callee.trace.zst");
  const auto answer = parse_json(follow(caller, {callee}, {"--json"}).out);
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.loadStock");
  EXPECT_FALSE(answer["finding"].HasMember("service"));
  ASSERT_STREQ(answer["endpoints"][1]["name"].GetString(), "GET /checkout");
  const JsonValue& cause = answer["endpoints"][1]["causes"][0];
  EXPECT_STREQ(cause["function"].GetString(), "main.refreshRates");
  EXPECT_EQ(cause["service"].GetString(), callee);
  EXPECT_STREQ(cause["hops"][0]["function"].GetString(), "main.loadTax");
  EXPECT_STREQ(cause["chain"][1]["role"].GetString(), "called");
  EXPECT_STREQ(cause["chain"][1]["endpoint"].GetString(), "GET /tax");
  EXPECT_EQ(cause["chain"][2]["service"].GetString(), callee);
}

TEST(Downstream, WithoutItTheFindingSuggestsIt) {
  EXPECT_THAT(parse_json(follow(relay("grpc", 0), {}, {"--json"}).out)["finding"]["next"].GetString(),
              HasSubstr("--downstream"));
}

TEST(Downstream, OneRequestHasTheCalleesRowsUnderItsCall) {
  const std::string drawn = follow(relay("grpc", 0), {relay("grpc", 2)}, {"--request", "slowest"}).out;
  EXPECT_THAT(
      drawn,
      ContainsRegex(
          "wait for a gRPC reply in main.*\n.*\n.*└ grpc.2.trace.zst: timer wait in main.refreshRates"));
  const auto request =
      parse_json(follow(relay("grpc", 0), {relay("grpc", 2)}, {"--request", "slowest", "--json"}).out);
  std::int64_t whole = 0;
  std::int64_t in_callee = 0;
  for (const JsonValue& segment : request["path"].GetArray()) {
    whole += segment["duration_ns"].GetInt64();
    in_callee += segment.HasMember("service") ? segment["duration_ns"].GetInt64() : 0;
  }
  EXPECT_EQ(whole, request["duration_ns"].GetInt64());
  EXPECT_GT(in_callee, whole / 4 * 3);
}

TEST(Downstream, AHealthyReplicaIsNotBlamedForTheOneThatIsMissing) {
  const Outcome outcome =
      follow(relay("replicas", 0), {relay("replicas", 1), relay("replicas", 2)}, {"--json"});
  const auto answer = parse_json(outcome.out);
  EXPECT_STREQ(answer["finding"]["wait_on"].GetString(), "http_response");
  EXPECT_THAT(answer["finding"]["next"].GetString(), HasSubstr("add --downstream"));
  ASSERT_EQ(answer["downstream"]["missing"].Size(), 1);
  EXPECT_STREQ(answer["downstream"]["missing"][0]["function"].GetString(), "main.loadTax");
}

TEST(Downstream, OneThatCannotBeUsedLeavesTheCallersOwnAnswerAndIsNamed) {
  const TempFolder folder;
  const TempFolder empty;
  const std::string own = relay("grpc", 0);
  const auto alone = parse_json(follow(own, {}, {"--json"}).out);
  for (const auto& [source, code] : std::vector<std::pair<std::string, std::string>>{
           {relay("proxy", 2), "downstream_other_seconds"},
           {"127.0.0.1:1", "downstream_other_seconds"},
           {folder.path() / "absent.trace", "downstream_unreachable"},
           {folder.add("notes.txt", "no trace"), "downstream_unreachable"},
           {empty.path(), "downstream_unreachable"},
           {own, "downstream_repeated"},
           {folder.add("copy.zst", read_file(own)), "downstream_repeated"}}) {
    SCOPED_TRACE(source);
    const Outcome outcome = follow(own, {source}, {"--json"});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const auto answer = parse_json(outcome.out);
    EXPECT_TRUE(answer["endpoints"] == alone["endpoints"]);
    ASSERT_EQ(answer["warnings"].Size(), 1);
    EXPECT_EQ(answer["warnings"][0]["code"].GetString(), code);
    EXPECT_THAT(answer["warnings"][0]["message"].GetString(), HasSubstr(source));
  }
}

TEST(Downstream, ASiblingThatIsNeverCalledIsNamed) {
  const Outcome outcome = follow(relay("replicas", 2), {relay("replicas", 1)});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("lines up"), HasSubstr(relay("replicas", 1))));
}

TEST(Downstream, OneGivenTwiceIsFollowedOnce) {
  const TempFolder folder;
  const std::string callee = relay("grpc", 2);
  const Outcome outcome =
      follow(relay("grpc", 0), {callee, callee, folder.add("again.zst", read_file(callee))}, {"--json"});
  EXPECT_EQ(function_found_by(outcome), "main.refreshRates");
  EXPECT_EQ(parse_json(outcome.out)["downstream"]["services"].Size(), 1);
}

TEST(Downstream, TheSavedFileFindsTheRestWhereverTheyAreMoved) {
  const TempFolder folder;
  const std::filesystem::path before = folder.path() / "before";
  const std::filesystem::path after = folder.path() / "after";
  std::filesystem::create_directory(before);
  const Outcome saving =
      follow(relay("grpc", 0), {relay("grpc", 1), relay("grpc", 2)}, {"--save", before / "slow.trace"});
  EXPECT_THAT(saving.out, HasSubstr("latency " + (before / "slow.trace").string() + " --request"));
  std::filesystem::rename(before, after);
  for (const std::string source : {after / "slow.trace", after}) {
    const auto answer = parse_json(follow(source, {}, {"--json"}).out);
    EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.refreshRates");
    EXPECT_EQ(answer["finding"]["service"].GetString(), relay("grpc", 2));
    EXPECT_EQ(answer["endpoints"].Size(), 1);
  }

  const std::string callee = after / "slow.trace.downstream-2.trace";
  const Outcome over_callee = run_longpole({"report", after / "slow.trace", "-o", callee});
  EXPECT_THAT(over_callee.err, HasSubstr("which is being read"));
  const Outcome over_both =
      follow(relay("grpc", 0), {callee, relay("grpc", 1)}, {"--save", after / "slow.trace"});
  EXPECT_THAT(over_both.err, HasSubstr("which is being read"));

  std::filesystem::remove(callee);
  EXPECT_THAT(follow(after / "slow.trace", {}).err, HasSubstr("slow.trace.downstream-2.trace"));
  follow(relay("proxy", 0), {}, {"--save", after / "slow.trace"});
  EXPECT_THAT(follow(after / "slow.trace", {}).out, Not(HasSubstr("Downstream")));
}

TEST(Downstream, AListFromElsewhereReachesNeitherOtherFoldersNorTheTerminal) {
  const TempFolder folder;
  const std::string own = folder.add("front.trace", read_file(relay("grpc", 0)));
  folder.add("tax.trace", read_file(relay("grpc", 2)));
  folder.add("front.trace.host",
             R"({"downstream_files":[{"service":"tax","label":"\u001b[2Jtax","file":"../tax.trace"},
                                                          {"service":"far","file":")" +
                 relay("grpc", 1) + R"("},
                                                          {"service":"live","file":"127.0.0.1:1"}, 7]})");
  const Outcome outcome = follow(own, {}, {});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("main.refreshRates"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("far: "), HasSubstr("live: ")));
}

}  // namespace
}  // namespace longpole
