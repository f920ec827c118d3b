// The right answers for services that we did not design, from each program's source.
#include <gmock/gmock.h>

#include <map>

#include "support/corpus.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

class FieldFindings : public CorpusTest {
 protected:
  [[nodiscard]] std::string run(const std::string& name, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"latency", field_path_of(name + ".trace.zst")});
    return run_longpole(flags).out;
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

TEST_F(FieldFindings, RoutesBehindAnAdapterAreNotPooled) {
  const auto answer = parse_json(run("adapter", {"--endpoint", "main.cartE", "--json"}));
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.slowLookup");
  EXPECT_THAT(run("adapter"), HasSubstr("main.listE"));
}

TEST_F(FieldFindings, AppDoesNotRegroupEndpoints) {
  const auto endpoints = [&](const std::string& name, const std::vector<std::string>& flags) {
    std::map<std::string, int> counts;
    const auto answer = parse_json(run(name, flags));
    for (const JsonValue& each : answer["endpoints"].GetArray())
      counts[each["name"].GetString()] = each["requests"].GetInt();
    return counts;
  };
  EXPECT_EQ(endpoints("rclone-downloads", {"--json", "--app", "golang.org/x/net/webdav"}),
            endpoints("rclone-downloads", {"--json"}));
  EXPECT_EQ(endpoints("prometheus-heavy", {"--json", "--app", "github.com/prometheus/prometheus/promql"}),
            endpoints("prometheus-heavy", {"--json"}));
}

}  // namespace
}  // namespace longpole
