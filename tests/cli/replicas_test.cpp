#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/files.h"
#include "support/parsed_json.h"
#include "support/run_longpole.h"
#include "support/service_run.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Fleet : public testing::Test {
 protected:
  // As a sidecar writes it: every replica's target has the same name.
  void add_snapshot(const std::string& host, std::string_view trace, const std::string& subfolder = ".") {
    std::filesystem::create_directories(folder_.path() / subfolder);
    const std::string stem = fmt::format("{}/{}", subfolder, ++snapshots_);
    folder_.add(stem + ".trace", trace);
    folder_.add(stem + ".json",
                fmt::format(R"({{"type":"summary","snapshot":"x","target":"shop","host":"{}"}})", host));
  }

  void add_healthy(const std::string& host) {
    add_snapshot(host, ServiceRun{.seed = 100 + snapshots_, .spacing = 201.0 + snapshots_}.trace());
  }

  std::string text(const char* command) const { return run_longpole({command, folder_.path()}).out; }
  checked_json::Document json(const char* command) const {
    return parse_json(run_longpole({command, folder_.path(), "--json"}).out);
  }

  static std::vector<std::string> differing(const JsonValue& holder) {
    std::vector<std::string> names;
    for (const JsonValue& replica : holder["replicas"].GetArray()) {
      if (replica["differs"].GetBool()) names.emplace_back(replica["name"].GetString());
    }
    return names;
  }

  TempFolder folder_;
  unsigned snapshots_ = 0;
};

double audits_now_and_then(int request) {
  return request % 25 == 0 ? 60 : 0;
}

TEST_F(Fleet, NamesTheReplicaWithATailAndItsCause) {
  add_healthy("pod-a");
  add_healthy("pod-a");
  add_snapshot("pod-\\u001b[31mb", ServiceRun{.audit = audits_now_and_then}.trace());
  add_healthy("pod-c");
  const auto answer = json("latency");
  const JsonValue& endpoint = answer["endpoints"][0];
  EXPECT_EQ(endpoint["requests"].GetInt(), 1600);
  ASSERT_EQ(endpoint["replicas"].Size(), 3);
  EXPECT_THAT(differing(endpoint), ElementsAre("pod-\x1b[31mb"));
  EXPECT_STREQ(endpoint["replicas"][0]["cause"]["function"].GetString(), "main.audit");
  EXPECT_EQ(endpoint["replicas"][0]["rest"]["requests"].GetInt(), 1200);
  EXPECT_THAT(text("latency"), HasSubstr("b differs from the rest: p99 6"));
  EXPECT_THAT(text("latency"), Not(HasSubstr("\x1b")));
}

TEST_F(Fleet, NamesReplicasThatAreSlowThroughout) {
  for (const char* host : {"a", "b", "c"}) add_healthy(host);
  add_snapshot("d", ServiceRun{.seed = 2, .query_factor = 6}.trace());
  add_snapshot("e", ServiceRun{.seed = 3, .query_factor = 5}.trace());
  EXPECT_THAT(differing(json("latency")["endpoints"][0]), ElementsAre("d", "e"));
  EXPECT_THAT(text("latency"),
              testing::ContainsRegex("d differs from the rest: p50 2.* against 4.*main.query"));
}

TEST_F(Fleet, TellsNoneApartForChanceOrForOneStall) {
  for (int replica = 0; replica < 12; ++replica) add_healthy(std::to_string(replica));
  add_snapshot("stalled", ServiceRun{.stall = [](int n) { return n >= 200 && n < 208 ? 50 : 0; }}.trace());
  EXPECT_THAT(differing(json("latency")["endpoints"][0]), IsEmpty());
}

TEST_F(Fleet, OfOneReplicaHasNoComparison) {
  add_healthy("pod-a");
  add_snapshot("pod-a", ServiceRun{.query_factor = 6}.trace());
  EXPECT_FALSE(json("latency")["endpoints"][0].HasMember("replicas"));
  EXPECT_FALSE(json("memory").HasMember("replicas"));
}

TEST_F(Fleet, IsFoundInAFolderForEachReplica) {
  add_snapshot("", ServiceRun{.seed = 5}.trace(), "shop/one");
  add_snapshot("", ServiceRun{.seed = 6}.trace(), "shop/two");
  add_snapshot("", ServiceRun{.audit = audits_now_and_then}.trace(), "shop/three");
  EXPECT_THAT(differing(json("latency")["endpoints"][0]), ElementsAre(testing::EndsWith("/three")));
}

// Over ten seconds.
std::string collecting(int collections, const char* function, int megabytes) {
  std::string script = "0 1 heap 1\n";
  for (int index = 1; index <= collections; ++index) {
    script += fmt::format(
        "{0} 1 collect @ {1} runtime.mallocgc\n{0} 1 heap {2}\n{0} 1 collected\n{0} 1 stop-world GC_x\n{0} 1 "
        "start-world\n",
        index * 10'000 / collections, function, megabytes * 1'000'000 + index);
  }
  return encode_text_trace(script);
}

TEST_F(Fleet, NamesTheReplicaThatEatsMemoryAndDrawsNoJumpBetweenReplicas) {
  add_snapshot("a", collecting(20, "main.decode", 40));
  add_snapshot("b", collecting(100, "main.export", 900));
  add_snapshot("c", collecting(25, "main.decode", 50));
  const auto answer = json("memory");
  EXPECT_EQ(answer["collections"].GetInt(), 145);
  EXPECT_THAT(differing(answer), ElementsAre("b"));
  EXPECT_FALSE(answer.HasMember("heap_jump"));
  EXPECT_THAT(text("memory"), HasSubstr("b differs from the rest: a heap of 900 MB against 50.0 MB; 10.0 "
                                        "collections a second against 2.5; main.export"));
}

TEST_F(Fleet, TellsNoneApartWhoseMemoryIsAlike) {
  add_snapshot("a", collecting(20, "main.decode", 40));
  add_snapshot("b", collecting(35, "main.decode", 70));
  add_snapshot("c", collecting(2, "main.other", 3));
  EXPECT_THAT(differing(json("memory")), IsEmpty());
}

}  // namespace
}  // namespace longpole
