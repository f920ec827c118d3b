#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ElementsAre;

std::vector<std::string> path_of(std::string_view script) {
  return Traced(encode_text_trace(script)).path();
}

TEST(Path, OfOneGoroutineIsItsOwnStates) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 syscall @ main.serve main.flush syscall.Fsync
     3 1 return
     3 1 block sleep @ main.serve main.backOff time.Sleep
     8 0 ready 1
     8.5 1 start
     8.5 1 block network @ main.serve main.fetch net.(*conn).Read
    15.5 0 wake 1
    15.5 1 end 1 @ main.serve)"),
              ElementsAre("syscall main.flush 3", "sleep main.backOff 5", "runnable main.backOff 0.5",
                          "network main.fetch 7"));
}

TEST(Path, CrossesAnAssistThatWakesManyInTheSameWayForEachWaiter) {
  std::string script = R"(
     0 1 begin 1 r @ main.serve
     0 1 block sync @ main.serve sync.(*Mutex).Lock
     0 2 block sleep @ main.reload time.Sleep
     1 3 begin 3 r @ main.serve
     1 3 block sync @ main.serve sync.(*Mutex).Lock
)";
  for (int id = 10; id < 50; ++id) script += fmt::format("1 {} block sync @ main.other\n", id);
  script += "2 0 wake 2\n2 2 assist @ main.reload main.parse\n";
  for (int id = 10; id < 50; ++id)
    script += fmt::format("{} 2 wake {} @ main.reload main.parse runtime.gcMarkDone\n", 1.1 + id / 10.0, id);
  const Traced traced(encode_text_trace(script + R"(
     6 2 assisted
     6 2 wake 1 @ main.reload sync.(*Mutex).Unlock
     6 1 wake 3 @ main.serve sync.(*Mutex).Unlock
     6 1 end 1 @ main.serve
     6 3 end 3 @ main.serve)"));
  EXPECT_THAT(traced.path(0), ElementsAre("sleep main.reload 2", "gc_assist main.parse 4"));
  EXPECT_THAT(traced.path(1), ElementsAre("sleep main.reload 1", "gc_assist main.parse 4"));
}

TEST(Path, LeadsToTheHolderOfALock) {
  const Traced traced(encode_text_trace(R"(
     0 2 block network @ main.reload main.download net.(*conn).Read
     1 1 begin 1 r @ main.serve
     1 1 block sync @ main.serve main.lookup sync.(*Mutex).Lock
    20 0 wake 2
    20 2 wake 1 @ main.reload sync.(*Mutex).Unlock
    20 1 end 1 @ main.serve)"));
  EXPECT_THAT(traced.path(), ElementsAre("network main.download 19"));

  const Path& path = traced.requests.at(0).path;
  const Chain chain = path.chain(*std::ranges::max_element(path.segments, {}, &Segment::duration));
  ASSERT_EQ(chain.size(), 2);
  EXPECT_EQ(chain[0].role, Role::request);
  EXPECT_EQ(chain[0].kind, Kind::lock);
  EXPECT_EQ(chain[1].role, Role::waited_for);
}

TEST(Path, CountsOnlyTheStragglerOfAFanOutAndGainsOnlyUntilTheRunnerUp) {
  const Traced traced(encode_text_trace(R"(
     0 1 begin 1 r @ main.serve
     0 1 go 2 main.fast @ main.serve
     0 1 go 3 main.slow @ main.serve
     0 1 block sync @ main.serve sync.(*WaitGroup).Wait
     0 2 block network @ main.fast net.(*conn).Read
     0 3 block sleep @ main.slow time.Sleep
    25 0 wake 2
    25 2 exit
    30 0 wake 3
    30 3 wake 1 @ main.slow sync.(*WaitGroup).Done
    30 1 end 1 @ main.serve)"));
  EXPECT_THAT(traced.path(), ElementsAre("sleep main.slow 30"));
  const Path& path = traced.requests.at(0).path;
  const Segment& longest = *std::ranges::max_element(path.segments, {}, &Segment::duration);
  EXPECT_NEAR(static_cast<double>(path.slacks.at(longest.slack)), 5 * kMillisecond, 10 * kMicrosecond);
}

TEST(Path, DoesNotBlameWorkThatOverlappedASlowerChild) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 go 2 main.history @ main.serve
     0 2 block network @ main.history net.(*conn).Read
     9 1 sample @ main.serve main.render
    10 1 block chan_receive @ main.serve runtime.chanrecv1
    30 0 wake 2
    30 2 wake 1 @ main.history runtime.chansend1
    30 1 end 1 @ main.serve)"),
              ElementsAre("network main.history 30"));
}

TEST(Path, KeepsComputationBetweenTwoCallsOnOneConnection) {
  EXPECT_THAT(path_of(R"(
     0 2 block select @ net/http.(*persistConn).readLoop runtime.selectgo
     0 1 begin 1 r @ main.serve
     0 1 wake 2 @ main.serve main.first runtime.chansend1
     0 2 block network @ net/http.(*persistConn).readLoop net.(*conn).Read
    10 1 sample @ main.serve main.score
    20 1 block select @ main.serve main.second runtime.selectgo
    22 0 wake 2
    22 2 wake 1 @ net/http.(*persistConn).readLoop runtime.selectgo
    22 1 end 1 @ main.serve)"),
              ElementsAre("running main.score 20", "network main.second 2"));
}

TEST(Path, TellsAFullQueueFromASemaphore) {
  const auto wait_for = [](std::string_view receiver) {
    const Traced traced(encode_text_trace(fmt::format(R"(
       0 2 block network @ main.run main.forward net.(*conn).Read
       1 1 begin 1 r @ main.serve
       1 1 block chan_send @ main.serve main.record runtime.chansend1
      20 0 wake 2
      20 2 wake 1 @ {} runtime.chanrecv1
      20 1 end 1 @ main.serve)",
                                                      receiver)));
    const Path& path = traced.requests.at(0).path;
    return path.chain(*std::ranges::max_element(path.segments, {}, &Segment::duration)).front().wait_on;
  };
  EXPECT_EQ(wait_for("main.run"), WaitOn::channel);
  EXPECT_EQ(wait_for("main.run main.forward main.giveBack"), WaitOn::semaphore);
}

TEST(Path, FindsTheJobAheadInAWorkersQueue) {
  EXPECT_THAT(path_of(R"(
     0 2 block sleep @ main.worker main.newsletter time.Sleep
     5 1 begin 1 r @ main.serve
     5 1 block chan_receive @ main.serve runtime.chanrecv1
    30 0 wake 2
    31 2 sample @ main.worker main.thumbnail
    32 2 wake 1 @ main.worker main.thumbnail runtime.chansend1
    32 1 end 1 @ main.serve)"),
              ElementsAre("sleep main.newsletter 25", "running main.thumbnail 2"));
}

// Goroutine 2 takes a message from goroutine 3 every millisecond, up to 40.
std::string jobs_of_others() {
  std::string script;
  for (int time = 1; time <= 40; ++time) {
    script += fmt::format(R"(
      {0} 2 block chan_receive @ main.worker runtime.chanrecv2
      {0} 3 wake 2 @ main.other runtime.chansend1)",
                          time);
  }
  return script;
}

TEST(Path, DoesNotBlameAWorkersOtherJobsOnAnEarlierCallToIt) {
  EXPECT_THAT(path_of(fmt::format(R"(
     0 2 block chan_send @ main.worker main.reply runtime.chansend1
     0 1 begin 1 r @ main.serve
     0 1 wake 2 @ main.serve runtime.chanrecv1
     0 1 block sleep @ main.serve main.backOff time.Sleep
     {}
    40 2 syscall @ main.worker main.flush syscall.Fsync
    40 0 wake 1
    40 1 block chan_send @ main.serve runtime.chansend1
    42 2 return
    42 2 wake 1 @ main.worker runtime.chanrecv2
    42 1 end 1 @ main.serve)",
                                  jobs_of_others())),
              ElementsAre("sleep main.backOff 40", "syscall main.flush 2"));
}

TEST(Path, FollowsAChildBackToItsStartPastAnyNumberOfMessages) {
  const std::vector<std::string> path = path_of(fmt::format(R"(
     0 1 begin 1 r @ main.serve
     0 1 go 2 main.worker @ main.serve
     0 1 block sleep @ main.serve main.backOff time.Sleep
     {}
    40 2 syscall @ main.worker main.flush syscall.Fsync
    40 0 wake 1
    40 1 block chan_receive @ main.serve runtime.chanrecv1
    42 2 return
    42 2 wake 1 @ main.worker runtime.chansend1
    42 1 end 1 @ main.serve)",
                                                            jobs_of_others()));
  EXPECT_THAT(path, testing::Not(testing::Contains(testing::HasSubstr("main.backOff"))));
  EXPECT_THAT(path, testing::Contains(testing::StartsWith("running main.worker")));
}

TEST(Path, PassesAWakerThatJumpedTheQueue) {
  for (const char* later_site : {"main.balance", "main.statement"}) {
    EXPECT_THAT(path_of(fmt::format(R"(
       0 3 block sleep @ main.settle time.Sleep
       0 2 block network @ net/http.(*conn).serve net/http.(*conn).readRequest net.(*conn).Read
       1 1 begin 1 r @ main.balance
       1 1 block select @ main.balance database/sql.(*DB).conn runtime.selectgo
      30 0 wake 2
      30 2 block select @ {0} database/sql.(*DB).conn runtime.selectgo
      41 0 wake 3
      41 3 wake 2 @ main.settle database/sql.(*DB).putConn
      41 2 wake 1 @ {0} database/sql.(*DB).putConn
      41 1 end 1 @ main.balance)",
                                    later_site)),
                ElementsAre("sleep main.settle 40"));
  }
}

TEST(Path, NeverBlamesAnIdleConnection) {
  EXPECT_THAT(path_of(R"(
     0 2 block network @ net/http.(*conn).serve net/http.(*conn).readRequest net.(*conn).Read
     1 1 begin 1 r @ main.poll
     1 1 block chan_receive @ main.poll runtime.chanrecv1
    31 0 wake 2
    31 2 wake 1 @ main.publish runtime.chansend1
    31 1 end 1 @ main.poll)"),
              ElementsAre("channel main.poll 30"));
}

TEST(Path, DoesNotFollowABystanderThatPolledTheNetwork) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 block network @ main.serve net.(*conn).Read
     4 2 sample @ main.bystander
     5 2 wake 1 @ main.bystander runtime.GC
     5 1 end 1 @ main.serve)"),
              ElementsAre("network main.serve 5"));
}

TEST(Path, TakesADeadlineAndATimerChannelForSleep) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 block select @ main.serve main.awaitQuote runtime.selectgo
    30 0 go 2 context.WithDeadlineCause.func2
    30 2 wake 1 @ context.WithDeadlineCause.func2 context.(*cancelCtx).cancel
    30 1 block chan_receive @ main.serve main.pace runtime.chanrecv1
    34 0 wake 1
    34 1 end 1 @ main.serve)"),
              ElementsAre("sleep main.awaitQuote 30", "sleep main.pace 4"));
}

TEST(Path, OfATimeoutLeadsToTheChildThatHung) {
  const std::string start = R"(
     0 1 begin 1 r @ main.serve
     0 1 go 2 main.quote.func1 @ main.serve main.quote
     0 1 go 3 main.quote.func2 @ main.serve main.quote
     0 1 go 4 main.audit @ main.serve
     0 4 block sleep @ main.audit time.Sleep
     0 2 block select @ main.quote.func1 main.ask net/http.(*persistConn).roundTrip runtime.selectgo
     1 3 exit
     1 1 block select @ main.serve main.quote runtime.selectgo
  )";
  const std::string deadline = "30 0 go 5 context.WithDeadline.func2\n";
  const std::string wake = "30 5 wake {} @ context.WithDeadline.func2\n";
  const std::string wake_waiter = fmt::format(fmt::runtime(wake), 1);
  const std::string wake_child = fmt::format(fmt::runtime(wake), 2);
  const std::vector<std::string> timeouts = {"30 0 wake 1\n", deadline + wake_waiter,
                                             deadline + wake_child + wake_waiter};
  for (const std::string& timeout : timeouts) {
    EXPECT_THAT(path_of(fmt::format("{}{}30 1 end 1 @ main.serve", start, timeout)),
                ElementsAre("network main.ask 30"));
  }
}

TEST(Path, OfATimerDoesNotLeadToWorkThatNobodyAwaits) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 go 2 main.audit @ main.serve
     0 2 block network @ main.audit net.(*conn).Read
     0 1 block select @ main.serve main.backOff runtime.selectgo
    10 0 wake 1
    10 1 block select @ main.serve main.tick runtime.selectgo
    15 0 wake 1
    15 1 go 3 main.flush @ main.serve main.tick
    15 3 block network @ main.flush net.(*conn).Read
    15 1 block select @ main.serve main.tick runtime.selectgo
    20 0 wake 1
    20 1 end 1 @ main.serve)"),
              ElementsAre("sleep main.backOff 10", "sleep main.tick 10"));
}

TEST(Path, OfATaskThatIsHandedDownAPipelineSkipsTheWorkersOtherJobs) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.accept
     0 1 block network @ main.accept main.scan net.(*conn).Read
     0 2 block sleep @ main.parse main.otherJob time.Sleep
     0 3 block sleep @ main.store main.otherJob time.Sleep
    28 0 wake 2
    28 2 block chan_receive @ main.parse runtime.chanrecv2
    30 0 wake 1
    30 1 wake 2 @ main.accept runtime.chansend1
    30 2 syscall @ main.parse syscall.Read
    31 0 wake 3
    31 3 block chan_receive @ main.store runtime.chanrecv2
    32 2 return
    32 2 wake 3 @ main.parse runtime.chansend1
    32 3 syscall @ main.store syscall.Write
    35 3 return
    35 3 end 1 @ main.store)"),
              ElementsAre("network main.scan 30", "syscall main.parse 2", "syscall main.store 3"));
}

TEST(Path, BlamesAPauseOnWhoeverStoppedTheWorld) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 block sleep @ main.serve time.Sleep
     1 2 stop-world read_mem_stats @ main.report runtime.ReadMemStats
    21 2 start-world
    21 0 wake 1
    21 1 end 1 @ main.serve)"),
              ElementsAre("sleep main.serve 1", "gc_pause main.report 20"));
}

TEST(Path, IgnoresAPauseInTheMiddleOfALongWait) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 block sleep @ main.serve time.Sleep
     1 2 stop-world read_mem_stats @ main.report runtime.ReadMemStats
     5 2 start-world
    21 0 wake 1
    21 1 end 1 @ main.serve)"),
              ElementsAre("sleep main.serve 21"));
}

TEST(Path, CountsAWaitInsideAnAssistAsTheAssist) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 assist @ main.serve main.decode runtime.mallocgc
     2 1 block GC_mark_assist_wait_for_work @ main.serve main.decode runtime.gcParkAssist
     9 2 wake 1 @ runtime.gcBgMarkWorker
    10 1 assisted
    10 1 end 1 @ main.serve)"),
              ElementsAre("gc_assist main.decode 10"));
}

TEST(Path, SaysWhoHadTheProcessor) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 preempt @ main.serve
    10 2 preempt @ main.compress
    10 1 start
    10 1 end 1 @ main.serve)"),
              ElementsAre("runnable main.compress 10"));
}

TEST(Path, NamesAnUnsampledComputationAfterASampledOneLikeIt) {
  const Traced traced(encode_text_trace(R"(
     0 1 begin 1 r @ main.serve:1
     2 1 sample @ main.serve:2 main.verify
     5 1 end 1 @ main.serve:3
    10 1 begin 2 r @ main.serve:1
    15 1 end 2 @ main.serve:3)"));
  EXPECT_THAT(traced.path(1), ElementsAre("running main.verify 5"));
}

TEST(Path, DoesNotBlameAComputationOnTheCallAfterIt) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve:1
     5 1 syscall @ main.serve:3 main.innocent syscall.Write
     5 1 return
     5 1 end 1 @ main.serve:4)"),
              ElementsAre("running main.serve 5"));
}

TEST(Path, CarriesAWaitAcrossGenerations) {
  EXPECT_THAT(path_of(R"(
       0 1 begin 1 r @ main.serve
       0 1 block sleep @ main.serve main.nap time.Sleep
    generation
    1000 2 sample @ main.other
    generation
    2000 0 wake 1
    2000 1 end 1 @ main.serve)"),
              ElementsAre("sleep main.nap 2000"));
}

TEST(Path, FollowsAHolderThatWasWaitingBeforeTheTrace) {
  EXPECT_THAT(path_of(R"(
     0 1 begin 1 r @ main.serve
     0 1 block sync @ main.serve sync.(*Mutex).Lock
     9 2 parked @ main.reload internal/poll.(*FD).Read
    10 0 wake 2
    10 2 wake 1 @ main.reload sync.(*Mutex).Unlock
    10 1 end 1 @ main.serve)"),
              ElementsAre("network main.reload 10"));
}

TEST(Path, OfALongRequestSurvivesTheHistoryBudget) {
  std::string script =
      "0 1 begin 1 r @ main.serve\n0 1 syscall @ main.serve main.open syscall.Open\n2 1 return\n"
      "2 1 block sleep @ main.serve main.nap time.Sleep\n";
  for (int step = 0; step < 20'000; ++step)
    script += fmt::format("{} 2 syscall @ main.busy\n0 2 return\n", 2 + step / 100);
  script += "302 0 wake 1\n302 1 end 1 @ main.serve";
  const Traced traced(encode_text_trace(script), {.max_spans = 4096});
  EXPECT_THAT(traced.path(), ElementsAre("syscall main.open 2", "sleep main.nap 300"));
}

TEST(Path, IsOtherWithAWarningWhereHistoryWasDropped) {
  std::string script = "0 1 begin 1 r @ main.serve\n";
  for (int step = 0; step < 20'000; ++step)
    script += fmt::format("0 1 syscall @ main.serve\n{} 1 return\n", step);
  const Traced traced(encode_text_trace(script + "0 1 end 1 @ main.serve"), {.max_spans = 4096});
  EXPECT_THAT(traced.path().front(), testing::StartsWith("other"));
  EXPECT_TRUE(traced.warnings.has(Warning::history_dropped));
}

}  // namespace
}  // namespace longpole
