#include <gmock/gmock.h>

#include "base/text.h"
#include "support/files.h"
#include "support/parsed_json.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string failure(int exit_code, const std::vector<std::string>& arguments) {
  const Outcome outcome = run_longpole(arguments);
  EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  return outcome.err;
}

std::string as_utf16(std::string_view bytes) {
  std::string wide = "\xff\xfe";
  for (const char byte : bytes) wide.append({byte, '\0'});
  return wide;
}

TEST(BadInput, IsNamedWithAWayToGetATrace) {
  const TempFolder folder;
  const std::string trace = read_file(shop_trace());
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"<!DOCTYPE html><title>502 Bad Gateway</title>", "HTML"},
      {R"({"error": "forbidden"})", "JSON"},
      {"404 page not found\n", "404 page not found"},
      {as_utf16(trace.substr(0, 999)), "PowerShell"},
      {trace.substr(0, 9), "header"},
      {trace.substr(0, 999), "cut short"},
      {trace.substr(0, 16) + std::string(99, '\x7f'), "damaged"}};
  for (const auto& [content, words] : cases) {
    for (const char* command : {"latency", "info", "events"}) {
      EXPECT_THAT(failure(1, {command, folder.add("input", content)}),
                  AllOf(HasSubstr(words), HasSubstr("/debug/pprof/trace")));
    }
  }
}

TEST(BadInput, ThatIsCutStillAnswersWithAWarning) {
  const TempFolder folder;
  const std::string trace = read_file(shop_trace());
  const std::string cut = folder.add("cut", trace.substr(0, trace.size() * 2 / 3));
  const std::string cut_gzip = "gzip -c " + shell_word(shop_trace().string()) + " | head -c -20000 |";
  for (const Outcome& outcome :
       {run_longpole({"latency", cut, "--json"}), run_longpole({"latency", "-", "--json"}, cut_gzip)}) {
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err, HasSubstr("cut short"));
    const auto report = parse_json(outcome.out);
    EXPECT_STREQ(report["warnings"][0]["code"].GetString(), "truncated");
    EXPECT_GT(report["endpoints"][0]["requests"].GetInt(), 100);
  }
}

TEST(BadInput, InANewerFormatNamesBothVersions) {
  const TempFolder folder;
  const std::string file =
      folder.add("new", std::string("go 1.40 trace\0\0\0", 16) + "something else entirely");
  EXPECT_THAT(failure(1, {"latency", file}),
              AllOf(HasSubstr("1.40"), HasSubstr("1.26"), HasSubstr("Upgrade")));
}

TEST(BadInput, WithoutTheRequestsAskedForSaysWhatIsThere) {
  const TempFolder folder;
  EXPECT_THAT(failure(1, {"latency", folder.add("idle", encode_text_trace("0 1 begin 1 endless"))}),
              AllOf(HasSubstr("no requests"), HasSubstr("1 began or ended outside")));
  EXPECT_THAT(failure(1, {"latency", shop_trace(), "--endpoint", "cart"}), HasSubstr("'GET /cart'"));
  EXPECT_THAT(failure(1, {"latency", shop_trace(), "--request", "999999"}), HasSubstr("999999"));
  EXPECT_THAT(failure(1, {"latency", "missing.trace"}), HasSubstr("No such file"));
}

TEST(BadInput, OnTheCommandLineIsAUsageError) {
  EXPECT_THAT(failure(2, {}), HasSubstr("latency"));
  EXPECT_THAT(failure(2, {"latancy"}), HasSubstr("latancy is not a command"));
  EXPECT_THAT(failure(2, {"latency"}), HasSubstr("SOURCE"));
  EXPECT_THAT(failure(2, {"latency", shop_trace(), "--jsno"}), HasSubstr("--jsno"));
  EXPECT_THAT(failure(2, {"latency", shop_trace(), "--duration", "10"}), HasSubstr("unit"));
  EXPECT_THAT(failure(2, {"latency", shop_trace(), "--requests", "grpc"}), HasSubstr("auto, tasks or http"));
  EXPECT_THAT(failure(2, {"events", shop_trace(), "--since", "2"}), HasSubstr("unit"));
}

TEST(BadInput, NeverCostsAnEarlierSavedFile) {
  const TempFolder folder;
  const std::string saved = folder.add("saved", "earlier");
  failure(1, {"latency", folder.add("page", "<html>"), "--save", saved});
  EXPECT_EQ(read_file(saved), "earlier");

  const Outcome out_of_room = run_longpole({"latency", shop_trace(), "--save", saved}, "ulimit -f 64;");
  EXPECT_THAT(out_of_room.out, HasSubstr("GET /cart"));
  EXPECT_THAT(out_of_room.err, HasSubstr("not saved"));
  EXPECT_EQ(read_file(saved), "earlier");

  EXPECT_EQ(run_longpole({"latency", shop_trace(), "--save", saved}).exit_code, 0);
  EXPECT_EQ(read_file(saved), read_file(shop_trace()));
}

TEST(Help, HasExamplesAndTheVersion) {
  EXPECT_THAT(run_longpole({"--help"}).out, HasSubstr("longpole latency localhost:6060"));
  EXPECT_THAT(run_longpole({"latency", "--help"}).out, AllOf(HasSubstr("--request"), HasSubstr("Examples:")));
  EXPECT_THAT(run_longpole({"--version"}).out, testing::MatchesRegex("longpole [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

}  // namespace
}  // namespace longpole
