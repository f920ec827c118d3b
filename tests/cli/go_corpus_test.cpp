#include <gmock/gmock.h>

#include "runtimes/go/wire/header.h"
#include "support/corpus.h"
#include "support/run_longpole.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::HasSubstr;

class GoCorpus : public CorpusTest {
 protected:
  template <class Visit>
  void for_each_readable(Visit visit) const {
    int count = 0;
    for_each_file("go-trace", [&](const std::string& path, const JsonValue& figures) {
      if (figures["version"] == "1.10") return;
      visit(path, figures);
      ++count;
    });
    EXPECT_GE(count, 33);
  }
};

TEST_F(GoCorpus, InfoEqualsTheReference) {
  for_each_readable([](const std::string& path, const JsonValue& figures) {
    const auto info = parse_json(run_longpole({"info", "--json", path}).out);
    EXPECT_STREQ(info["format"].GetString(), figures["format"].GetString());
    EXPECT_STREQ(info["version"].GetString(), figures["version"].GetString());
    EXPECT_EQ(info["truncated"].GetBool(), figures.HasMember("error"));
    EXPECT_EQ(info["goroutines"].GetInt(), figures["goroutines"].GetInt());
    EXPECT_EQ(info["tasks"].GetInt(), figures["tasks_complete"].GetInt());
    EXPECT_EQ(info["collections"].GetInt(), figures["gc_cycles"].GetInt());
    EXPECT_EQ(info["cpu_samples"].GetInt(), figures["cpu_samples"].GetInt());
    EXPECT_NEAR(info["duration_ns"].GetDouble(), figures["duration_ns"].GetDouble(), 100);
    if (figures.HasMember("wire_events")) {
      EXPECT_TRUE(info["events"] == figures["wire_events"]);
    }
  });
}

TEST_F(GoCorpus, EveryPathTilesAndChunkSizeChangesNothing) {
  for_each_readable([](const std::string& path, const JsonValue& figures) {
    const std::string trace = read_file(path);
    if (go_trace::is_legacy(as_bytes(trace))) return;
    const Traced traced(trace, {RequestMode::tasks});
    EXPECT_EQ(traced.requests.size(), figures["tasks_complete"].GetUint());
    EXPECT_FALSE(Traced(trace, {RequestMode::http}).warnings.has(Warning::damaged));
    EXPECT_EQ(latency_json_of(trace, 13), latency_json_of(trace, trace.size()));
  });
}

TEST_F(GoCorpus, TheShopsSleepUnderALockComesFirstOnEveryEndpoint) {
  const auto report = parse_json(run_longpole({"latency", "--json", path_of("go/shop-go1.26.trace")}).out);
  ASSERT_EQ(report["endpoints"].Size(), 3);
  for (const JsonValue& endpoint : report["endpoints"].GetArray()) {
    EXPECT_STREQ(endpoint["verdict"].GetString(), "cause_found");
    EXPECT_STREQ(endpoint["causes"][0]["kind"].GetString(), "sleep");
    EXPECT_STREQ(endpoint["causes"][0]["function"].GetString(), "main.(*shop).store");
  }
}

TEST_F(GoCorpus, MiddlewareCaughtByChanceIsNotGivenTheUnnamedRequestsCause) {
  const auto report = parse_json(run_longpole({"latency", "--json", path_of("go/caddy-go1.26.trace")}).out);
  for (const JsonValue& endpoint : report["endpoints"].GetArray()) {
    EXPECT_EQ(endpoint["verdict"] == "too_few_requests", endpoint["requests"].GetInt() < 100)
        << endpoint["name"].GetString();
  }
}

TEST_F(GoCorpus, OtherFormatsAreRefusedByName) {
  const auto refusal = [&](const std::string& path) {
    const Outcome outcome = run_longpole({"latency", path});
    EXPECT_EQ(outcome.exit_code, 1);
    return outcome.err;
  };
  EXPECT_THAT(refusal(path_of("go/gosrc-http_1_10.trace")), HasSubstr("1.10"));
  const int profiles = for_each_file("pprof", [&](const std::string& path, const JsonValue& /*figures*/) {
    EXPECT_THAT(refusal(path), HasSubstr("a pprof profile"));
  });
  EXPECT_GT(profiles, 10);
}

}  // namespace
}  // namespace longpole
