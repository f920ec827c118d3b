// Requests of gRPC, of frameworks and of --handler, and connections that are not requests.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "runtimes/go/symbols/code_owner.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string repeated(std::string_view frames, int times) {
  std::string text;
  for (int each = 0; each < times; ++each) text += fmt::format("{} ", frames);
  return text;
}

std::string server_trace(std::string_view script) {
  const std::string serve = "net/http.(*conn).serve ";
  const std::string grpc = "google.golang.org/grpc.(*Server).";
  std::string trace = encode_text_trace(fmt::format(
      fmt::runtime(script), fmt::arg("read", serve + "net/http.(*conn).readRequest net.(*conn).Read"),
      fmt::arg("dispatch", serve + "net/http.(*connReader).startBackgroundRead"),
      fmt::arg("handle", serve + "net/http.serverHandler.ServeHTTP"),
      fmt::arg("next", "net/http.HandlerFunc.ServeHTTP"),
      fmt::arg("flush", "net/http.(*response).FlushError syscall.Write"),
      fmt::arg("finish", serve + "net/http.(*response).finishRequest syscall.Write"), fmt::arg("grpc", grpc),
      fmt::arg("unary", grpc + "handleStream " + grpc + "processUnaryRPC"),
      fmt::arg("layers", repeated("net/http.HandlerFunc.ServeHTTP main.wrap", 60)),
      fmt::arg("recursion", repeated("main.walk", 120))));
  // A script cannot spell an underscore.
  constexpr std::string_view kGenerated = "pb._Stock_Reserve_Handler";
  if (const std::size_t at = trace.find("pb. Stock Reserve Handler"); at != std::string::npos)
    trace.replace(at, kGenerated.size(), kGenerated);
  return trace;
}

go::TracerOptions runs_of(const std::string& pattern) {
  return {.mode = RequestMode::http, .handler = Pattern("--handler", pattern)};
}

TEST(Grpc, CallsAreNamedByMethodEvenIfOnlyAnInterceptorBlocks) {
  const Traced traced(server_trace(R"(
    1 1 go 2 {grpc}serveStreams.func2.1 @ {grpc}serveStreams {grpc}serveStreams.func2
    2 2 block sleep @ {grpc}serveStreams.func2.1 {unary} pb._Stock_Reserve_Handler main.limit time.Sleep
    6 0 wake 2
    7 2 exit
    8 1 go 3 {grpc}serveStreams.func2.1 @ {grpc}serveStreams {grpc}serveStreams.func2
    9 3 exit)"));
  EXPECT_THAT(traced.listed(), ElementsAre("Stock/Reserve 6", "(unnamed) 1"));
}

TEST(Grpc, CallsOnAWorkerRunFromItsWakingToItsNextWait) {
  const Traced traced(server_trace(R"(
     0 2 block chan_receive @ {grpc}serverWorker runtime.chanrecv2
    20 1 wake 2 @ {grpc}serveStreams {grpc}serveStreams.func2 runtime.selectnbsend
    21 2 block sleep @ {grpc}serverWorker {grpc}serveStreams.func2.1 {unary} pb._Stock_Reserve_Handler time.Sleep
    24 0 wake 2
    25 2 block chan_receive @ {grpc}serverWorker runtime.chanrecv2
    30 1 wake 2 @ {grpc}serveStreams {grpc}serveStreams.func2 runtime.selectnbsend
    32 2 block chan_receive @ {grpc}serverWorker runtime.chanrecv2)"));
  EXPECT_THAT(traced.listed(), ElementsAre("Stock/Reserve 5", "(unnamed) 2"));
  EXPECT_EQ(traced.catalog.partial_requests, 0);
}

TEST(Grpc, WithoutGeneratedCodeIsNamedByTheUsersMethod) {
  const Traced traced(server_trace(R"(
    1 1 go 2 {grpc}serveStreams.func1.2 @ {grpc}serveStreams
    1 2 syscall @ {grpc}serveStreams.func1.2 {unary} main.unary.func1 main.(*stock).Count main.(*db).get syscall.Read
    3 2 return
    3 2 exit)"));
  EXPECT_THAT(traced.listed(), ElementsAre("main.(*stock).Count 2"));
}

TEST(Grpc, StreamsAreLeftOut) {
  const Traced traced(server_trace(R"(
    1 1 go 2 {grpc}serveStreams.func1.2 @ {grpc}serveStreams
    1 2 block sleep @ {grpc}serveStreams.func1.2 {grpc}handleStream {grpc}processStreamingRPC pb._Stock_Reserve_Handler
    9 0 wake 2
    9 2 exit)"));
  EXPECT_THAT(traced.listed(), IsEmpty());
  EXPECT_THAT(traced.warnings.entries().at(0).message, testing::HasSubstr("1 of Stock/Reserve"));
}

TEST(Grpc, StubsAreNotTheUsersCode) {
  EXPECT_EQ(go::guess_owner("shop/pb.(*stockClient).Reserve", "/app/pb/stock_grpc.pb.go"), Owner::dependency);
  EXPECT_EQ(go::guess_owner("main.(*stockClient).Reserve", "/app/stock.pb.go"), Owner::dependency);
  EXPECT_EQ(go::guess_owner("github.com/lib/pq.dial", "github.com/lib/pq/conn.go"), Owner::dependency);
}

TEST(Gin, HandlerIsNamedUnderTheUsersMiddleware) {
  const std::string next = " github.com/gin-gonic/gin.(*Context).Next ";
  const Traced traced(server_trace(
      "0 1 go 2 read @ {dispatch}\n0 1 syscall @ {handle} github.com/gin-gonic/gin.(*Engine).ServeHTTP" +
      next + "main.auth" + next + "main.basket main.load syscall.Read\n2 1 return\n2 1 syscall @ {finish}"));
  EXPECT_THAT(traced.listed(), ElementsAre("main.basket 2"));
}

TEST(Middleware, ThatCallsBackIntoAResponseWriterDoesNotMakeItAHandler) {
  const Traced traced(server_trace(R"(
    0 1 go 2 read @ {dispatch}
    0 1 block sleep @ {handle} {next} golang.org/x/zip.Wrap {next} main.cart time.Sleep
    1 0 wake 1
    1 1 syscall @ {handle} {next} golang.org/x/zip.Wrap golang.org/x/zip.Close golang.org/x/zip.flush main.(*tee).Write main.log
    2 1 return
    2 1 syscall @ {finish})"));
  EXPECT_THAT(traced.listed(), ElementsAre("main.cart 2"));
}

TEST(Middleware, CaughtByChanceIsNoEndpoint) {
  const Traced traced(server_trace(R"(
    0 9 parked
    0 1 go 2 read @ {dispatch}
    1 1 sample @ {handle} {next} main.meter
    1 1 wake 9 @ {handle} {next} main.meter sync.(*Mutex).Unlock
    2 1 syscall @ {finish}
    2 1 return
    5 1 go 3 read @ {dispatch}
    6 1 sample @ {handle} {next} main.meter {next} main.cart
    8 1 syscall @ {finish})"));
  EXPECT_THAT(traced.listed(), ElementsAre("(unnamed) 2", "main.cart 3"));
}

// A request on goroutine `id` that flushes `flushes` times, with this long a wait of this sort before each.
std::string flushing(int id, int start, const std::string& handler, int flushes, int apart,
                     std::string_view wait) {
  const std::string in = "{handle} {next} " + handler;
  std::string script = fmt::format("{0} {1} go {2} read @ {{dispatch}}\n{0} {1} begin {1} {3}Task @ {4}\n",
                                   start, id, id + 1000, handler, in);
  int now = start;
  for (int each = 0; each < flushes; ++each) {
    script += fmt::format("{0} {1} block {2} @ {3} {4}\n", now, id, wait, in,
                          wait == "sleep" ? "time.Sleep" : "net.(*conn).Read");
    now += apart;
    script += fmt::format("{0} 0 wake {1}\n{0} {1} syscall @ {2} {{flush}}\n{0} {1} return\n", now, id, in);
  }
  return script +
         fmt::format("{0} {1} end {1} @ {2}\n{0} {1} syscall @ {{finish}}\n{0} {1} return\n", now, id, in);
}

TEST(Streams, AreLeftOutWithTasksAndWithout) {
  const std::string trace = server_trace(flushing(1, 0, "main.feed", 8, 40, "sleep") +
                                         flushing(2, 400, "main.export", 1, 200, "sleep") + R"(
    700 3 go 13 read @ {dispatch}
    700 3 begin 3 chat @ {handle} {next} main.chat
    700 3 block sync.(*Cond).Wait @ {handle} {next} main.chat net/http.(*response).Hijack sync.(*Cond).Wait
    700 13 wake 3 @ read
    701 3 begin 4 message @ {handle} {next} main.chat
    703 3 end 4 @ {handle} {next} main.chat
    790 3 end 3 @ {handle} {next} main.chat
    790 3 exit)");
  // One flush does not make a stream of a slow request.
  for (const auto mode : {RequestMode::automatic, RequestMode::tasks})
    EXPECT_THAT(Traced(trace, {mode}).listed(),
                testing::UnorderedElementsAre("message 2", "main.exportTask 200"));
  const Traced traced(trace, {RequestMode::http});
  EXPECT_THAT(traced.listed(), ElementsAre("main.export 200"));
  EXPECT_EQ(traced.catalog.partial_requests, 0);
  EXPECT_THAT(traced.warnings.entries().at(0).message, testing::HasSubstr("1 of main.feed, 1 of main.chat"));
}

TEST(Streams, ASlowResponseOfAnEndpointThatFlushesStillCounts) {
  std::string script;
  for (int id = 1; id <= 12; ++id) script += flushing(id, 10 * id, "main.relay", 3, 1, "network");
  const Traced traced(server_trace(script + flushing(13, 200, "main.relay", 30, 500, "network")),
                      {RequestMode::http});
  EXPECT_THAT(traced.listed(), testing::AllOf(testing::SizeIs(13), testing::Contains("main.relay 15000")));
  EXPECT_FALSE(traced.warnings.has(Warning::streams_left_out));
}

TEST(Adapter, IsSeenThroughEvenIfOnlyOneOfItsRoutesIsCalled) {
  const Traced traced(server_trace(R"(
    0 1 go 2 read @ {dispatch}
    0 1 block sleep @ {handle} main.appHandler.ServeHTTP:9 main.cart time.Sleep
    2 0 wake 1
    2 1 syscall @ {finish}
    3 3 go 4 read @ {dispatch}
    3 3 block sleep @ {handle} main.(*shop).ServeHTTP:20 main.load time.Sleep
    6 0 wake 3
    6 3 syscall @ {finish})"));
  EXPECT_THAT(traced.listed(), ElementsAre("main.cart 2", "main.(*shop).ServeHTTP 3"));
}

TEST(UnknownServer, IsNamedInAWarning) {
  const Traced traced(server_trace(R"(
    0 1 block sleep @ golang.org/x/net/http3.(*conn).serveStream {next} main.cart time.Sleep
    2 0 wake 1
    2 1 exit)"));
  EXPECT_THAT(traced.listed(), IsEmpty());
  EXPECT_TRUE(traced.warnings.has(Warning::server_unknown));
  EXPECT_EQ(traced.catalog.unknown_server, "golang.org/x/net/http3.(*conn).serveStream");
}

TEST(CutStacks, StillNameAHandlerThatTheyHold) {
  const Traced traced(server_trace(R"(
    0 1 go 2 read @ {dispatch}
    0 1 syscall @ {layers} {next} main.cart syscall.Read
    2 1 return
    2 1 syscall @ {layers} syscall.Write
    2 1 return
    2 1 syscall @ {finish}
    2 1 return
    5 1 go 3 read @ {dispatch}
    5 1 syscall @ {recursion} syscall.Read
    8 1 return
    8 1 syscall @ {finish})"));
  EXPECT_THAT(traced.listed(), ElementsAre("main.cart 2", "(unnamed) 3"));
  EXPECT_THAT(traced.path(1), ElementsAre("syscall main.walk 3"));
  EXPECT_TRUE(traced.warnings.has(Warning::stacks_cut));
}

TEST(Handler, RunsFromTheWakingBeforeItToTheNextEventOutside) {
  const Traced traced(server_trace(R"(
     0 1 block chan_receive @ main.consume runtime.chanrecv2
    10 0 wake 1
    11 1 block sleep @ main.consume main.handleJob main.store time.Sleep
    15 0 wake 1
    15 1 sample @ runtime.systemstack runtime.gcDrain
    15 1 syscall @ {recursion} syscall.Write
    15 1 return
    16 1 block chan_receive @ main.consume runtime.chanrecv2
    30 0 wake 1
    31 1 block chan_receive @ main.consume runtime.chanrecv2
    40 0 wake 1
    40 1 syscall @ main.consume main.poll syscall.Read
    50 1 return
    51 1 syscall @ main.consume main.handleJob syscall.Write
    52 1 return
    52 1 exit)"),
                      runs_of("handleJob"));
  // The second run left no event, but came between the same two as the first.
  EXPECT_THAT(traced.listed(), ElementsAre("main.handleJob 6", "(unnamed) 1", "main.handleJob 2"));
}

TEST(Handler, MayBeAGoroutineButNotItsOwnClosure) {
  const Traced traced(server_trace(R"(
    0 9 parked @ main.handleJob time.Sleep
    1 1 go 2 main.handleJob @ main.accept
    2 2 go 3 main.handleJob.func1 @ main.handleJob
    3 3 exit
    4 2 begin 1 task @ main.handleJob
    5 2 end 1 @ main.handleJob
    6 2 exit)"),
                      runs_of("handleJob"));
  EXPECT_THAT(traced.listed(), ElementsAre("main.handleJob 5"));
  EXPECT_EQ(traced.catalog.partial_requests, 1);
}

}  // namespace
}  // namespace longpole
