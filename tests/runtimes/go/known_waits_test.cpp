#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/blame/blame.h"
#include "runtimes/go/symbols/code_owner.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ElementsAre;

TEST(GoWaits, AreKnownByTheFramesThatLeadToThem) {
  const auto wait_on = [](std::string_view reason, std::string_view frames) {
    const Traced traced(encode_text_trace(fmt::format(R"(
       0 1 begin 1 r @ main.serve
       0 1 block {} @ main.serve {}
      10 0 wake 1
      10 1 end 1 @ main.serve)",
                                                      reason, frames)));
    const Path& path = traced.requests.at(0).path;
    return traits_of(
               wait_on_of(path.chain(std::ranges::max(path.segments, {}, &Segment::duration)), traced.stacks))
        .name;
  };
  EXPECT_EQ(wait_on("network", "net.(*netFD).Read"), "socket_read");
  EXPECT_EQ(wait_on("network", "database/sql.(*DB).Query main.(*driver).Query net.(*netFD).Read"),
            "db_query");
  EXPECT_EQ(wait_on("network", "database/sql.(*DB).Query database/sql.(*DB).conn net.(*netFD).Read"),
            "connect");
  EXPECT_EQ(wait_on("network", "net.(*Dialer).DialContext net.(*Resolver).exchange net.(*netFD).Read"),
            "dns");
  EXPECT_EQ(wait_on("network", "main.(*Logger).Info os.(*File).Write"), "log_write");
  EXPECT_EQ(wait_on("network", "main.requestLogger.func1 main.show os.(*File).Read"), "file_io");
  EXPECT_EQ(wait_on("sleep", "main.withRetry main.sleepFor time.Sleep"), "retry_backoff");
  EXPECT_EQ(wait_on("sleep", "main.withRetry main.poll time.Sleep"), "timer");
  EXPECT_EQ(wait_on("sleep", "main.retrieveUser time.Sleep"), "timer");
}

TEST(GoWaits, AJobThatTookAMutexOnlyAfterItsTickIsNotBlamedForTheTick) {
  EXPECT_THAT(Traced(encode_text_trace(R"(
     0 2 block sleep @ main.sweepForEver time.Sleep
     0 1 begin 1 r @ main.serve
     0 1 block sync @ main.serve main.lookUp sync.(*Mutex).Lock
    40 0 wake 2
    41 2 wake 1 @ main.sweepForEver main.sweep sync.(*Mutex).Unlock
    41 1 end 1 @ main.serve)"))
                  .path(),
              ElementsAre("lock main.lookUp 40", "running main.sweep 1"));
}

TEST(GoWaits, TheAcceptLoopThatStartedAHolderIsNotBlamed) {
  EXPECT_THAT(Traced(encode_text_trace(R"(
     0 2 block network @ main.listen net.(*TCPListener).Accept internal/poll.(*FD).Accept
     0 1 begin 1 r @ main.serve
     0 1 block sync @ main.serve main.lookUp sync.(*Mutex).Lock
    40 0 wake 2
    40 2 go 3 main.handle @ main.listen
    41 3 wake 1 @ main.handle sync.(*Mutex).Unlock
    41 1 end 1 @ main.serve)"))
                  .path(),
              ElementsAre("lock main.lookUp 40", "running main.handle 1"));
}

TEST(GoClosures, CountAsTheFunctionThatHoldsThem) {
  for (const char* closure :
       {"shop/cart.(*T).Load.func1", "shop/cart.(*T).Load.func2.1", "shop/cart.(*T).Load.gowrap1",
        "shop/cart.(*T).Load.func1.deferwrap2", "shop/cart.(*T).Load-range1"})
    EXPECT_EQ(go::enclosing_function(closure), "shop/cart.(*T).Load") << closure;
  for (const char* plain : {"main.sha256", "main.func1", "gopkg.in/yaml.v3", "main.(*T).Load"})
    EXPECT_EQ(go::enclosing_function(plain), "") << plain;
}

}  // namespace
}  // namespace longpole
