// The right answers for services that we did not design, from each program's source.
#include <gmock/gmock.h>

#include <map>

#include "support/corpus.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;
using testing::StartsWith;
using testing::UnorderedElementsAre;

class FieldFindings : public CorpusTest {
 protected:
  [[nodiscard]] std::string run(const std::string& name, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"latency", field_path_of(name + ".trace.zst")});
    return run_longpole(flags).out;
  }

  [[nodiscard]] std::map<std::string, int> counts(const std::string& name,
                                                  std::vector<std::string> flags = {}) const {
    std::map<std::string, int> found;
    flags.emplace_back("--json");
    const auto answer = parse_json(run(name, flags));
    for (const JsonValue& each : answer["endpoints"].GetArray())
      found[each["name"].GetString()] = each["requests"].GetInt();
    return found;
  }
};

TEST_F(FieldFindings, ALoopOfCallsAndASlowCallThroughOneHelperAreToldApart) {
  const auto orders = parse_json(run("otel-sampled-n-plus-one", {"--endpoint", "GET /orders", "--json"}));
  const JsonValue& loop = orders["endpoints"][0]["causes"][0];
  EXPECT_STREQ(loop["function"].GetString(), "main.loadStock");
  EXPECT_STREQ(loop["via"][0].GetString(), "main.doRequest");
  EXPECT_NEAR(loop["calls"]["typical"].GetDouble(), 2, 0.1);
  EXPECT_GT(loop["calls"]["slow"].GetDouble(), 25);
  EXPECT_THAT(run("otel-sampled-n-plus-one", {"--request", "1446"}),
              ContainsRegex("60 calls of .* from main.loadStock"));

  const auto checkout = parse_json(run("otel-sampled-n-plus-one", {"--endpoint", "GET /checkout", "--json"}));
  EXPECT_STREQ(checkout["finding"]["function"].GetString(), "main.loadTax");
  EXPECT_THAT(run("otel-sampled-n-plus-one", {"--request", "698"}),
              ContainsRegex("114 ms .* wait for an HTTP response in main.loadTax"));
}

TEST_F(FieldFindings, TheJobThatHoldsBothConnectionsIsNamed) {
  const auto answer = parse_json(run("connection-limit", {"--json"}));
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.pullArchive");
  const JsonValue& cause = answer["endpoints"][0]["causes"][0];
  EXPECT_TRUE(cause["holds"]["background"].GetBool());
  EXPECT_LT(cause["p99_without_ns"].GetDouble(), 2 * answer["endpoints"][0]["p50_ns"].GetDouble());
  EXPECT_THAT(run("connection-limit"), StartsWith(answer["finding"]["text"].GetString()));
}

TEST_F(FieldFindings, EtcdWritesAndSyncsItsDisk) {
  const auto answer = parse_json(run("etcd-large-values", {"--json"}));
  const JsonValue& finding = answer["finding"];
  EXPECT_STREQ(finding["function"].GetString(), "go.etcd.io/etcd/mvcc/backend.(*batchTx).commit");
  EXPECT_STREQ(finding["wait_on"].GetString(), "disk_sync");
  EXPECT_THAT(finding["text"].GetString(), HasSubstr("writes a file"));
  EXPECT_STREQ(finding["also_hurts"][0].GetString(), "KV/Put");
}

TEST_F(FieldFindings, RcloneWritesItsResponseToTheSocket) {
  const auto answer = parse_json(run("rclone-downloads", {"--json"}));
  EXPECT_STREQ(answer["finding"]["wait_on"].GetString(), "socket_write");
  EXPECT_THAT(answer["finding"]["text"].GetString(), HasSubstr("writes the response to the socket"));
}

TEST_F(FieldFindings, RoutesBehindAnAdapterAreNotPooledAndABareProxyHasItsName) {
  const std::string proxy = "net/http/httputil.(*ReverseProxy).ServeHTTP";
  EXPECT_THAT(counts("adapter"),
              UnorderedElementsAre(Key("main.cartE"), Key("main.listE"), Key("main.main.func1"), Key(proxy)));
  const auto answer = parse_json(run("adapter", {"--endpoint", "main.cartE", "--json"}));
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.slowLookup");
  const auto relayed = parse_json(run("adapter", {"--endpoint", proxy, "--json"}));
  EXPECT_EQ(relayed["finding"]["function"].GetString(), proxy);
  EXPECT_STREQ(relayed["finding"]["wait_on"].GetString(), "http_response");
}

TEST_F(FieldFindings, RoutesAreToldApartUnderOpenTelemetryAndEcho) {
  EXPECT_THAT(counts("otelhttp-all"), ElementsAre(Pair("main.cart", 1915), Key("main.export")));
  EXPECT_THAT(counts("echo-5"), ElementsAre(Key("main.cart"), Key("main.export")));
  for (const char* name : {"otelhttp-all", "echo-5"})
    EXPECT_STREQ(parse_json(run(name, {"--json"}))["finding"]["function"].GetString(), "main.slowLookup");
}

TEST_F(FieldFindings, UnsampledRequestsCountUnderTheNamesOfSampledOnes) {
  const std::map<std::string, int> found = counts("otel-sampled-n-plus-one");
  EXPECT_THAT(found,
              ElementsAre(Key("GET /checkout"), Key("GET /home"), Key("GET /orders"), Key("GET /search")));
  int all = 0;
  for (const auto& [name, count] : found) all += count;
  EXPECT_NEAR(all, 2510, 12);
  EXPECT_STREQ(parse_json(run("otel-sampled-n-plus-one", {"--json"}))["requests_from"].GetString(), "mixed");
}

TEST_F(FieldFindings, BothSidesOfADeadlockLead) {
  const auto answer = parse_json(run("deadlock", {"--json"}));
  const JsonValue& finding = answer["finding"];
  EXPECT_STREQ(finding["basis"].GetString(), "unfinished");
  EXPECT_STREQ(finding["endpoint"].GetString(), "GET /transfer");
  EXPECT_STREQ(finding["wait_on"].GetString(), "mutex");
  EXPECT_THAT(finding["text"].GetString(), ContainsRegex("deadlock: main.transfer .* and main.audit"));
  const JsonValue& stuck = answer["endpoints"][0]["unfinished"];
  EXPECT_GT(2 * stuck["began_earlier"].GetInt(), stuck["count"].GetInt());
  EXPECT_THAT(run("deadlock", {"--request", stuck["causes"][0]["example"].GetString()}),
              HasSubstr("is still running after 4.03 s"));
}

TEST_F(FieldFindings, AGrpcStreamIsNoEndpointInEitherRelease) {
  for (const char* name : {"grpc-1.83", "grpc-1.84"}) {
    const std::map<std::string, int> found = counts(name);
    ASSERT_THAT(found, ElementsAre(Key("Health/Check"), Key("main.plain"))) << name;
    EXPECT_EQ(found.at("Health/Check"), found.at("main.plain"));
    EXPECT_STREQ(parse_json(run(name, {"--json"}))["finding"]["function"].GetString(), "main.slowLookup");
  }
}

TEST_F(FieldFindings, PrometheusAndRcloneShowTheirRealEndpoints) {
  const std::string api = "github.com/prometheus/prometheus/web/api/v1.(*API).";
  EXPECT_THAT(counts("prometheus-heavy"),
              testing::IsSupersetOf({Pair(api + "query", 812), Pair(api + "queryRange", 204)}));
  EXPECT_THAT(counts("prometheus-heavy"),
              testing::Each(Key(testing::Not(ContainsRegex("Register|Instrument")))));
  EXPECT_THAT(counts("rclone-downloads"), ElementsAre(Key(testing::EndsWith("webdav.(*WebDAV).ServeHTTP"))));
  EXPECT_THAT(counts("etcd-large-values"), ElementsAre(Key("KV/Put"), Key("KV/Range")));
}

TEST_F(FieldFindings, JobsFlushesAndIdleConnectionsLeaveThePercentilesTrue) {
  for (const auto& [name, p99] :
       {std::pair("background-tasks", 300), std::pair("chunked", 300), std::pair("idle-tls", 2)}) {
    const auto answer = parse_json(run(name, {"--json"}));
    ASSERT_EQ(answer["endpoints"].Size(), 1) << name;
    EXPECT_NEAR(answer["endpoints"][0]["p99_ns"].GetDouble() / 1e6, p99, 0.1) << name;
  }
  EXPECT_THAT(counts("background-tasks"), ElementsAre(Pair("main.cart", 7000)));
}

TEST_F(FieldFindings, EveryRequestThatABroadcastReleasesIsCounted) {
  EXPECT_THAT(counts("broadcast"), ElementsAre(Pair("GET /parked", 10'000)));
}

TEST_F(FieldFindings, AppDoesNotRegroupEndpoints) {
  EXPECT_EQ(counts("rclone-downloads", {"--app", "golang.org/x/net/webdav"}), counts("rclone-downloads"));
  EXPECT_EQ(counts("prometheus-heavy", {"--app", "github.com/prometheus/prometheus/promql"}),
            counts("prometheus-heavy"));
}

TEST_F(FieldFindings, AThrottledServiceIsNotBlamedOnItsCode) {
  const auto answer = parse_json(run("throttled", {"--json"}));
  EXPECT_STREQ(answer["finding"]["kind"].GetString(), "throttled");
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "");
  EXPECT_STREQ(answer["endpoints"][0]["causes"][0]["function"].GetString(), "");
  EXPECT_STREQ(answer["host"]["evidence"].GetString(), "samples");
}

}  // namespace
}  // namespace longpole
