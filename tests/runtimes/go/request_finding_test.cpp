#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runtimes/go/symbols/code_owner.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ElementsAre;

// Spells out the frames that every net/http stack starts with.
std::string http_trace(std::string_view script) {
  const std::string serve = "net/http.(*conn).serve ";
  return encode_text_trace(fmt::format(
      fmt::runtime(script), fmt::arg("read", serve + "net/http.(*conn).readRequest net.(*conn).Read"),
      fmt::arg("handle", serve + "net/http.serverHandler.ServeHTTP net/http.HandlerFunc.ServeHTTP"),
      fmt::arg("finish", serve + "net/http.(*response).finishRequest syscall.Write")));
}

TEST(Tasks, ThatLackAnEndAreCountedButNotRanked) {
  const Traced traced(encode_text_trace(R"(
    0 1 end 7 @ main.serve
    1 1 begin 8 whole @ main.serve
    3 1 end 8 @ main.serve
    4 1 begin 9 whole @ main.serve)"));
  EXPECT_THAT(traced.listed(), ElementsAre("whole 2"));
  EXPECT_EQ(traced.catalog.partial_requests, 2);
}

TEST(Tasks, ThatAreStepsOfARequestAreNotEndpoints) {
  const Traced traced(encode_text_trace(R"(
    0 1 begin 1 request @ main.serve
    1 1 begin 2 step 1 @ main.serve
    2 1 region 2 parse @ main.serve
    3 1 log 2 user alice @ main.serve
    4 1 endregion 2 parse @ main.serve
    5 1 end 2 @ main.serve
    6 1 end 1 @ main.serve)"));
  EXPECT_THAT(traced.listed(), ElementsAre("request 6"));
  std::vector<std::string> annotations;
  for (const Annotation& each : traced.requests.back().annotations) {
    annotations.push_back(fmt::format("{} {} {} {}", name_of(each.type), each.name, each.message,
                                      (each.end - each.start + 1000) / kMillisecond));
  }
  EXPECT_THAT(annotations, ElementsAre("task step  4", "region parse  2", "log user alice 0"));
}

TEST(Tasks, MayEndOnAnotherGoroutine) {
  EXPECT_THAT(Traced(encode_text_trace(R"(
    0 1 begin 1 job @ main.accept
    0 1 go 2 main.work @ main.accept
    0 2 block sleep @ main.work time.Sleep
    8 0 wake 2
    8 2 end 1 @ main.work)"))
                  .path(),
              ElementsAre("sleep main.work 8"));
}

TEST(Tasks, UnderWayWhileTheClockWentBackArePartial) {
  const std::string before = "9000 1 begin 1 r\n9004 1 end 1\n9005 1 begin 2 r\nclock-back\n";
  const std::string after = "1000 1 end 2\n1010 1 begin 3 r\n1013 1 end 3\n";
  const Traced between_generations(encode_text_trace(before + "generation\n" + after));
  EXPECT_THAT(between_generations.listed(), ElementsAre("r 4", "r 3"));
  EXPECT_EQ(between_generations.catalog.partial_requests, 1);
  EXPECT_TRUE(between_generations.warnings.has(Warning::clock_stepped_back));

  // No time passes until the trace has caught up.
  const Traced within_one(encode_text_trace(before + after + "8990 1 begin 4 r\n8995 1 end 4\n" +
                                            "9010 1 begin 5 r\n9012 1 end 5"));
  EXPECT_THAT(within_one.listed(), ElementsAre("r 4", "r 2"));
  EXPECT_EQ(within_one.catalog.partial_requests, 3);
}

TEST(Tasks, WithEndlessNamesArePooled) {
  std::string script;
  for (int id = 1; id <= 1100; ++id) script += fmt::format("{0} 1 begin {0} /user/{0}\n{0} 1 end {0}\n", id);
  const Traced traced(encode_text_trace(script));
  EXPECT_EQ(traced.catalog.endpoints.size(), 1001);
  EXPECT_EQ(traced.listed().size(), 1100);
  EXPECT_TRUE(traced.warnings.has(Warning::too_many_endpoints));
}

TEST(Http, RunsFromTheEndOfTheIdleWaitAndTakesTheDeepestHandlersName) {
  const Traced traced(http_trace(R"(
     0 1 block network @ {read}
    50 0 ready 1
    50.5 1 start
    50.5 1 syscall @ {read}
    50.5 1 return
    50.5 1 syscall @ {handle} main.logging syscall.Write
    51 1 return
    51 1 block sleep @ {handle} main.logging net/http.HandlerFunc.ServeHTTP main.cart time.Sleep
    60 0 wake 1
    60 1 syscall @ {finish}
    61 1 return
    61 1 block network @ {read}
    90 0 wake 1
    90 1 syscall @ {read}
    90 1 return
    90.2 1 syscall @ {finish})"));
  EXPECT_THAT(traced.listed(), ElementsAre("main.cart 10", "(unnamed) 0.2"));
  EXPECT_EQ(traced.requests.at(1).request.id.to_string(), "1-2");
}

TEST(Http, UnderWayAtEitherEndOfTheTraceIsPartial) {
  const Traced traced(http_trace(R"(
    0 1 syscall @ {handle} main.cart syscall.Read
    1 1 return
    1 1 syscall @ {finish}
    1 1 return
    1 1 block network @ {read}
    5 0 wake 1
    5 1 block sleep @ {handle} main.cart time.Sleep)"));
  EXPECT_THAT(traced.listed(), testing::IsEmpty());
  EXPECT_EQ(traced.catalog.partial_requests, 2);
}

TEST(Http, LeavesOutOurOwnCapture) {
  const Traced traced(http_trace(R"(
    0 1 block network @ {read}
    1 0 wake 1
    1 1 begin 1 wrapped @ {handle} main.middleware
    1 1 block select @ {handle} main.middleware net/http/pprof.Profile runtime.selectgo
    9 0 wake 1
    9 1 end 1 @ {handle} main.middleware
    9 1 syscall @ {finish})"));
  EXPECT_THAT(traced.listed(), testing::IsEmpty());
}

TEST(Http, LeavesOutAPollThatOnlyStopsTheWorld) {
  const Traced traced(http_trace(R"(
    0 1 block network @ {read}
    1 0 wake 1
    1 1 syscall @ {read}
    1 1 return
    2 1 stop-world read_mem_stats @ {handle} net/http/pprof.handler.ServeHTTP runtime.ReadMemStats
    3 1 start-world
    4 1 syscall @ {finish})"));
  EXPECT_THAT(traced.listed(), testing::IsEmpty());
}

TEST(Http, GivesWayToTasksUnlessAskedFor) {
  const std::string trace = http_trace(R"(
    0 1 block network @ {read}
    1 0 wake 1
    1 1 syscall @ {read}
    1 1 return
    2 1 begin 1 cart @ {handle} main.cart
    4 1 end 1 @ {handle} main.cart
    5 1 syscall @ {finish})");
  EXPECT_THAT(Traced(trace).listed(), ElementsAre("cart 2"));
  EXPECT_THAT(Traced(trace, {RequestMode::http}).listed(), ElementsAre("main.cart 4"));
}

TEST(CodeOwner, IsGuessedFromThePackageAndTheFile) {
  EXPECT_EQ(go::guess_owner("main.serve", "/app/main.go"), Owner::user);
  EXPECT_EQ(go::guess_owner("shop/cart.Load", "shop/cart/load.go"), Owner::user);
  EXPECT_EQ(go::guess_owner("github.com/lib/pq.(*conn).query", "github.com/lib/pq@v1.10.9/conn.go"),
            Owner::dependency);
  EXPECT_EQ(go::guess_owner("github.com/lib/pq.dial", "/app/vendor/github.com/lib/pq/conn.go"),
            Owner::dependency);
  EXPECT_EQ(go::guess_owner("net/http.(*conn).serve", "net/http/server.go"), Owner::standard_library);
  EXPECT_EQ(go::guess_owner("sync.(*Mutex).Lock", "sync/mutex.go"), Owner::runtime);
}

}  // namespace
}  // namespace longpole
