// Requests that are stuck or queued where a trace ends, and those that only look so.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <string>

#include "support/files.h"
#include "support/parsed_json.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kOnMutex = "sync.(*Mutex).Lock";
constexpr const char* kOnCall = "net/http.(*Client).Do net/http.(*persistConn).roundTrip runtime.selectgo";

// Four seconds of a net/http server. Requests may be added in any order.
class ScriptedServer {
 public:
  ScriptedServer() { at(4000, "999999 syscall @ main.tick"); }

  void at(int time, const std::string& line) { lines_.emplace(time, line); }

  // It blocks for `reason` under these frames, until `end` if that is in the trace.
  void request(int start, int end, const std::string& reason, const std::string& frames) {
    const int id = next_id_ += 2;
    at(start,
       fmt::format("{} go {} read @ {} net/http.(*connReader).startBackgroundRead", id, id + 1, kServe));
    at(start, fmt::format("{} block {} @ {} {} {}", id, reason, kServe, kHandle, frames));
    if (end >= 4000) return;
    at(end, fmt::format("0 wake {}", id));
    at(end, fmt::format("{} syscall @ {} net/http.(*response).finishRequest", id, kServe));
  }

  void healthy_load(const std::string& handler = "main.search") {
    for (int start = 0; start < 3990; start += 20)
      request(start, start + 2, "sleep", handler + " time.Sleep");
  }
  void stuck_load(int from, int apart, const std::string& reason, const std::string& frames) {
    for (int start = from; start < 3990; start += apart) request(start, 4000, reason, frames);
  }

  [[nodiscard]] std::string file(const std::string& name = "app.trace") const {
    std::string script;
    for (const auto& [time, line] : lines_) script += fmt::format("{} {}\n", time, line);
    return folder_.add(name, encode_text_trace(script));
  }
  [[nodiscard]] auto answer(std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"latency", file(), "--json"});
    const Outcome outcome = run_longpole(flags);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return parse_json(outcome.out);
  }
  // Its basis, and then its text.
  [[nodiscard]] std::string finding() const {
    const auto json = answer();
    return fmt::format("{}: {}", json["finding"]["basis"].GetString(), json["finding"]["text"].GetString());
  }

 private:
  static constexpr const char* kServe = "net/http.(*conn).serve";
  static constexpr const char* kHandle = "net/http.serverHandler.ServeHTTP net/http.HandlerFunc.ServeHTTP";

  TempFolder folder_;
  std::multimap<int, std::string> lines_;
  int next_id_ = 100;
};

TEST(Stuck, AThirdOfAnEndpointsRequestsComeBeforeItsPercentilesAndFailTheGate) {
  ScriptedServer server;
  server.healthy_load();
  const std::string before = server.file("before.trace");
  server.stuck_load(0, 40, "select", std::string("main.search main.fetchStock:7 ") + kOnCall);

  const auto answer = server.answer();
  EXPECT_STREQ(answer["finding"]["basis"].GetString(), "unfinished");
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.fetchStock");
  const JsonValue& endpoint = answer["endpoints"][0];
  EXPECT_EQ(endpoint["requests"].GetInt(), 200);
  EXPECT_EQ(endpoint["unfinished"]["count"].GetInt(), 100);
  EXPECT_NEAR(endpoint["unfinished"]["oldest_ns"].GetDouble(), 4e9, 1e6);
  EXPECT_STREQ(endpoint["unfinished"]["causes"][0]["wait_on"].GetString(), "http_response");

  const Outcome gate = run_longpole({"diff", before, server.file(), "--fail-over", "20%"});
  EXPECT_EQ(gate.exit_code, 3);
  EXPECT_THAT(gate.out, HasSubstr("100 requests to main.search are stuck"));
  EXPECT_EQ(run_longpole({"diff", server.file(), before, "--fail-over", "20%"}).exit_code, 0);
}

TEST(Stuck, AreAnAnswerIfNothingFinishes) {
  ScriptedServer healthy;
  healthy.healthy_load();
  ScriptedServer server;
  server.stuck_load(0, 100, "chan_send", "main.signup main.queueMail runtime.chansend1");
  const auto answer = server.answer();
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.queueMail");
  EXPECT_EQ(answer["endpoints"][0]["requests"].GetInt(), 0);
  EXPECT_EQ(answer["endpoints"][0]["p99_ns"].GetInt(), 0);
  EXPECT_EQ(run_longpole({"diff", healthy.file(), server.file(), "--fail-over", "20%"}).exit_code, 3);
  EXPECT_THAT(run_longpole({"latency", server.file(), "--request", "slowest"}).out,
              HasSubstr("is still running after"));
  EXPECT_EQ(run_longpole({"report", server.file(), "-o", server.file() + ".html"}).exit_code, 0);
}

TEST(Stuck, BehindALockNameItsHolderAndNotAnIdleJob) {
  ScriptedServer server;
  server.at(10, "7 block select @ main.janitor runtime.selectgo");
  server.at(1000, fmt::format("8 block select @ main.reloader main.(*cache).refresh:40 main.download:60 {}",
                              kOnCall));
  server.stuck_load(1010, 50, "sync", fmt::format("main.price main.(*cache).get:20 {}", kOnMutex));
  EXPECT_THAT(
      server.finding(),
      ContainsRegex(
          R"(^unfinished: 60 requests .* in main.\(\*cache\).get .* lock that main.\(\*cache\).refresh .* probably holds while main.download)"));
}

TEST(Stuck, BehindALockThatNobodyReleasedAreNoDeadlock) {
  ScriptedServer server;
  server.stuck_load(500, 50, "sync", fmt::format("main.price main.readPrice:20 {}", kOnMutex));
  server.stuck_load(510, 50, "sync", fmt::format("main.stock main.readStock:30 {}", kOnMutex));
  EXPECT_THAT(server.finding(), testing::AllOf(HasSubstr("whose holder the recording does not show"),
                                               Not(HasSubstr("deadlock"))));
}

TEST(Stuck, InADeadlockNameItsSidesAndNotTheCrowdBehindThem) {
  ScriptedServer server;
  server.request(500, 4000, "sync", fmt::format("main.pay main.transfer:12 {}", kOnMutex));
  server.at(501, fmt::format("8 block sync @ main.nightly main.audit:22 {}", kOnMutex));
  server.stuck_load(600, 50, "sync", fmt::format("main.pay main.transfer:10 {}", kOnMutex));
  server.stuck_load(610, 20, "sync", fmt::format("main.show main.balance:30 {}", kOnMutex));
  EXPECT_THAT(server.finding(), testing::AllOf(ContainsRegex("^unfinished: .* deadlock: .*main.transfer"),
                                               ContainsRegex("deadlock: .*main.audit")));
}

TEST(Stuck, BehindAPoolNameWhatItsWorkersWaitFor) {
  ScriptedServer server;
  server.at(10, "7 block chan_receive @ main.(*mailer).run runtime.chanrecv1");
  server.at(20, "8 block chan_send @ main.(*pool).work main.(*audit).record:9 runtime.chansend1");
  server.request(30, 4000, "chan_receive", "main.invoice main.(*pool).submit:5 runtime.chanrecv1");
  server.stuck_load(100, 50, "chan_send", "main.invoice main.(*pool).submit:4 runtime.chansend1");
  EXPECT_THAT(server.finding(),
              ContainsRegex(R"(^unfinished: 79 requests .* probably because main.\(\*audit\).record)"));
}

TEST(Stuck, InAnEmptySelect) {
  ScriptedServer server;
  server.healthy_load();
  for (int start = 0; start < 3; ++start)
    server.request(start, 4000, "forever", "main.order main.hang runtime.block");
  EXPECT_THAT(server.finding(), ContainsRegex("^unfinished: 3 requests .* main.hang .*waits on a channel"));
}

TEST(NotStuck, AreRequestsAsYoungAsThoseThatFinish) {
  ScriptedServer server;
  for (int start = 0; start < 3990; start += 20)
    server.request(start, start + 1500, "select", std::string("main.report ") + kOnCall);
  EXPECT_THAT(server.finding(), testing::StartsWith("typical: "));
}

TEST(NotStuck, AreLongPollsWhateverTheirNames) {
  ScriptedServer server;
  server.healthy_load();
  for (int client = 0; client < 50; ++client)
    server.request(client, 4000, "select", "main.inbox runtime.selectgo");
  server.stuck_load(0, 50, "select", "main.longPoll runtime.selectgo");
  for (int start = 0; start < 1900; start += 10)
    server.request(start, start + 2000, "select", "main.watchOrders runtime.selectgo");
  const auto answer = server.answer();
  EXPECT_STREQ(answer["finding"]["endpoint"].GetString(), "main.search");
  EXPECT_THAT(answer["warnings"][0]["message"].GetString(),
              testing::AllOf(HasSubstr("50 of main.inbox"), HasSubstr("80 of main.longPoll")));
}

TEST(Stuck, OnAnEventIfTheyPileUp) {
  ScriptedServer server;
  server.healthy_load();
  server.stuck_load(0, 50, "chan_receive", "main.order main.awaitReceipt runtime.chanrecv1");
  EXPECT_THAT(server.finding(), ContainsRegex("^unfinished: 80 requests to main.order .*main.awaitReceipt"));
}

TEST(Overload, LeadsWithItsRates) {
  ScriptedServer server;
  server.healthy_load();
  for (int number = 0; number < 399; ++number)
    server.request(10 * number, 20 * (number + 1), "select",
                   std::string("main.render main.callRenderer ") + kOnCall);
  const auto answer = server.answer();
  EXPECT_STREQ(answer["finding"]["basis"].GetString(), "overload");
  EXPECT_STREQ(answer["finding"]["endpoint"].GetString(), "main.render");
  EXPECT_STREQ(answer["finding"]["function"].GetString(), "main.callRenderer");
  EXPECT_NEAR(answer["overload"]["arrivals_per_second"].GetDouble(), 100, 1);
  EXPECT_NEAR(answer["overload"]["finishes_per_second"].GetDouble(), 50, 1);
  EXPECT_EQ(answer["endpoints"][0]["unfinished"]["count"].GetInt(), 200);
}

TEST(Overload, IsNotAQueueThatOneStallLeftBehind) {
  ScriptedServer server;
  for (int start = 0; start < 3990; start += 10)
    server.request(start, start >= 1000 && start < 3000 ? 3000 : start + 2, "select",
                   std::string("main.cart ") + kOnCall);
  EXPECT_THAT(server.finding(), Not(ContainsRegex("^(overload|unfinished)")));
}

TEST(Range, KeepsTheRequestsThatOverlapIt) {
  ScriptedServer server;
  server.healthy_load();
  server.request(500, 1500, "sleep", "main.search main.slowLookup time.Sleep");
  server.stuck_load(2500, 50, "sync", fmt::format("main.price {}", kOnMutex));
  const auto early = server.answer({"--since", "1005ms", "--until", "2005ms"});
  ASSERT_EQ(early["endpoints"].Size(), 1);
  EXPECT_EQ(early["endpoints"][0]["requests"].GetInt(), 51);
  EXPECT_NEAR(early["endpoints"][0]["max_ns"].GetDouble(), 1e9, 1e6);
  EXPECT_STREQ(server.answer({"--since", "3s"})["finding"]["basis"].GetString(), "unfinished");
  EXPECT_THAT(run_longpole({"latency", server.file(), "--until", "2s"}).out,
              HasSubstr("--until 2s --request"));

  const Outcome outside = run_longpole({"latency", server.file(), "--since", "1m"});
  EXPECT_EQ(outside.exit_code, 1);
  EXPECT_THAT(outside.err, HasSubstr("is in that range of time"));
  EXPECT_EQ(run_longpole({"latency", server.file(), "--since", "2s", "--until", "1s"}).exit_code, 2);
}

}  // namespace
}  // namespace longpole
