#include <gmock/gmock.h>

#include "support/request_script.h"

namespace longpole {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t kSockets = RequestScript::kSocketThread;
constexpr std::uint64_t kTimers = RequestScript::kTimerThread;

class DotnetWalk : public testing::Test {
 protected:
  RequestScript& at(double time, std::uint64_t thread, std::uint8_t request = 0) {
    return script_.at(time, thread, request);
  }
  std::vector<std::string> path() { return WalkedRequests(script_).path(); }

  RequestScript script_;
};

TEST_F(DotnetWalk, AnAwaitLeadsToTheInnermostWaitOfTheUsersCode) {
  at(1, 1, 1)
      .serve()
      .await(1, "System.Net.Http.HttpConnection.Send App.Fetch App.Serve")
      .await(2, "App.Fetch App.Serve")
      .await(3, "App.Serve");
  at(41, 2, 1).woken_by(kSockets).resume(1).resume(2).resume(3).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Fetch 40"));
}

TEST_F(DotnetWalk, AMethodThatAwaitsASocketDirectlyIsKnownByTheTaskThatItCompletes) {
  at(1, 1, 1).serve().await(1, "App.Serve");
  at(41, 2, 1).woken_by(kSockets).resume(1, "App.ReadReply").stop();
  EXPECT_THAT(path(), ElementsAre("network App.ReadReply 40"));
}

TEST_F(DotnetWalk, TheSocketThreadIsKnownEvenWhileItWakesThePool) {
  at(0, kSockets)
      .sample(
          "System.Threading.PortableThreadPool.WorkerThread.MaybeAddWorkingWorker "
          "System.Net.Sockets.SocketAsyncEngine.EventLoop");
  at(1, 1, 1).serve().await(1, "App.Serve");
  at(41, 2, 1).woken_by(kSockets).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Serve 40"));
}

TEST_F(DotnetWalk, AFanOutBlamesItsStragglerAndGainsOnlyItsLead) {
  at(1, 1, 1).serve().await(1, "App.Slow App.Serve").await(2, "App.Quick App.Serve").await(3, "App.Serve");
  at(31, 2).woken_by(kTimers).resume(2).continuation_end(2);
  at(41, 2, 1).woken_by(kTimers).resume(1).resume(3).stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("sleep App.Slow 40"));
  EXPECT_EQ(walked.slack(), 10);
}

TEST_F(DotnetWalk, WorkThatOverlapsAnEarlierTaskIsNotBlamed) {
  at(1, 1, 1).serve().await(1, "App.Slow App.Serve");
  at(20, 1).sample("App.Meanwhile App.Serve");
  at(26, 1, 1).await(2, "App.Serve");
  at(41, 2, 1).woken_by(kTimers).resume(1).resume(2).stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("sleep App.Slow 40"));
  EXPECT_EQ(walked.slack(), 15);
}

TEST_F(DotnetWalk, AnotherRequestsWorkCountsOnlyWhileWeWaitForIt) {
  at(0, 3, 2).serve().await(1, "App.Hold");
  at(1, 1, 1).serve();
  at(10, 1).sample("App.Prepare App.Serve");
  at(21, 1, 1).await(2, "App.Serve");
  at(41, 2, 2).woken_by(kTimers).resume(1).enqueue(7, "System.Threading.SemaphoreSlim.Release App.Hold");
  at(41, 1, 1).dequeue(7).resume(2).stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("running App.Prepare 20", "sleep App.Hold 20"));
  const Path& last = walked.requests.back().path;
  EXPECT_EQ(last.chain(last.segments.back()).front().kind, Kind::lock);
}

TEST_F(DotnetWalk, ALongQueueOfWaitersLeadsStraightToTheHolder) {
  at(0, 1, 200).dequeue(0).await(1000, "App.Hold");
  for (std::uint8_t waiter = 1; waiter <= 50; ++waiter) at(1, 1, waiter).serve().await(waiter, "App.Serve");
  at(41, 2, 200).woken_by(kTimers).resume(1000);
  for (std::uint8_t waiter = 1; waiter <= 50; ++waiter) {
    script_.enqueue(waiter, "System.Threading.SemaphoreSlim.Release");
    at(41, 2, waiter).dequeue(waiter).resume(waiter);
  }
  script_.stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("sleep App.Hold 40"));
  EXPECT_EQ(walked.requests.back().path.segments.front().link_count, 2);
}

TEST_F(DotnetWalk, OfATasksManyWaitersTheRequestsOwnIsFollowed) {
  at(1, 1, 1).serve().await(1, "App.Ours");
  at(30, 1, 2).serve().await(1, "App.Theirs");
  at(41, 2, 1).woken_by(kSockets).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Ours 40"));
}

TEST_F(DotnetWalk, AContinuationRunOnTheWayCostsItsRunningAndNotItsWait) {
  at(0, 1, 2).serve().await(1, "App.Other");
  at(1, 1, 1).serve().await(2, "App.Serve");
  at(31, 2).woken_by(kTimers).resume(1);
  at(35, 2).sample("App.Crunch App.Other");
  at(41, 2, 1).continuation_end(1).resume(2).stop();
  EXPECT_THAT(path(), ElementsAre("sleep App.Serve 30", "running App.Crunch 10"));
}

TEST_F(DotnetWalk, ThePollersEarlierSocketsAreBystanders) {
  at(0, 1, 2).serve().await(1, "App.Other");
  at(1, 1, 1).serve().await(2, "App.Serve");
  at(31, 2).woken_by(kSockets).resume(1);
  at(35, 2).sample("App.Crunch App.Other");
  at(41, 2, 1).continuation_end(1).resume(2).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Serve 40"));
}

TEST_F(DotnetWalk, ATimerIsQueuedOnlyOnceItIsDue) {
  at(1, 1, 1).serve().set_timer(5, 30).await(1, "App.Serve");
  at(2, 1).dequeue(0).block(9, "App.Blocker");
  at(3, kTimers).enqueue(kTimers);
  at(41, 1, 1).resume(9).dequeue(kTimers).fire_timer(5).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("sleep App.Serve 30", "runnable App.Blocker 10"));
}

TEST_F(DotnetWalk, TimeQueuedBeforeTheStartCountsAndNamesTheBlocker) {
  at(0, 1).dequeue(0).block(9, "App.Blocker");
  at(1, kSockets).enqueue(kSockets);
  at(41, 1, 1).resume(9).dequeue(kSockets).enqueue(7).dequeue(7).start().stop();
  EXPECT_THAT(path(), ElementsAre("runnable App.Blocker 40"));
}

TEST_F(DotnetWalk, OneBlockedThreadAmongIdleOnesIsNotTheBlocker) {
  at(0, 1).dequeue(0).block(9, "App.Blocker");
  at(1, kSockets).enqueue(kSockets);
  for (const double time : {2, 40}) {
    for (const std::uint64_t idle : {2, 3})
      at(time, idle).sample("System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart", true);
  }
  at(41, 2, 1).dequeue(kSockets).enqueue(7).dequeue(7).start().stop();
  EXPECT_THAT(path(), ElementsAre("runnable (unknown) 40"));
}

TEST_F(DotnetWalk, ALaterSocketOfOnePollIsNotChargedTheWholeStall) {
  at(1, kSockets).enqueue(kSockets);
  at(41, 1, 1).dequeue(kSockets).enqueue(7).enqueue(8).dequeue(8).start().stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("runnable (unknown) 20"));
  EXPECT_TRUE(walked.warnings.has(Warning::arrival_estimated));
}

TEST_F(DotnetWalk, ALockIsBlamedOnEachOwnerInTurn) {
  at(1, 4).contend(3, "App.Second");
  at(1, 1, 1).serve().contend(3, "App.Serve");
  at(10, 3).sample("App.First");
  at(31, 4).acquire();
  at(35, 3).sample("App.Unrelated");
  at(35, 4).sample("System.Threading.Thread.Sleep App.Second", true);
  at(41, 1, 1).acquire().stop();
  EXPECT_THAT(path(), ElementsAre("running App.First 30", "sleep App.Second 10"));
}

TEST_F(DotnetWalk, ALockWhoseOwnerWasNotSeenIsBlamedOnItsSite) {
  at(1, 1, 1).serve().contend(3, "App.Serve");
  at(41, 1, 1).acquire().stop();
  EXPECT_THAT(path(), ElementsAre("lock App.Serve 40"));
}

TEST_F(DotnetWalk, ABlockingWaitFollowsItsTask) {
  at(1, 1, 1).serve().enqueue(7).block(1, "App.Serve");
  at(1, 2).dequeue(7);
  at(20, 2).sample("App.Crunch");
  at(41, 2).complete(1);
  at(41, 1, 1).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("running App.Crunch 40"));
}

TEST_F(DotnetWalk, ABlockingWaitThatRunsItsOwnTaskIsComputation) {
  at(1, 1, 1).serve().block(1, "App.Serve");
  at(1, 1).sample("App.Crunch App.Serve");
  at(40, 1).sample("App.Crunch App.Serve");
  at(41, 1, 1).complete(1).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("running App.Crunch 40"));
}

TEST_F(DotnetWalk, AThreadOfTheUsersOwnIsFollowedThroughItsSamples) {
  at(1, 1, 1).serve().await(1, "App.Serve");
  at(20, 5).sample("Interop.Sys.FSync App.Flush", true);
  at(41, 5).enqueue(7);
  at(41, 1, 1).dequeue(7).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("syscall App.Flush 40"));
}

TEST_F(DotnetWalk, APauseCoversAWaitThatEndsWithItButNotOneThatGoesOn) {
  at(1, 1, 1).serve().await(1, "App.Serve");
  at(2, 5).collect("App.Harmless");
  at(6, 5).restart();
  at(19, 6).suspend(0);
  at(20, 5).collect("App.Allocate");
  at(21, 6).restart();
  at(40, 5).restart();
  at(41, 2, 1).woken_by(kSockets).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Serve 19", "gc_pause App.Allocate 20", "network App.Serve 1"));
}

TEST_F(DotnetWalk, ARequestThatArrivesInAPauseIsChargedHalfOfIt) {
  at(1, 5).collect("App.Allocate");
  at(41, 5).restart();
  at(41, 1, 1).woken_by(kSockets).enqueue(7).dequeue(7).start().stop();
  EXPECT_THAT(path(), ElementsAre("gc_pause App.Allocate 20"));
}

TEST_F(DotnetWalk, MiddlewareIsNotBlamedForALibraryFurtherDown) {
  const std::string outer = "App.Log App.Trace Microsoft.AspNetCore.HostFilteringMiddleware.Invoke";
  at(1, 1, 1)
      .serve()
      .await(1, "Yarp.Forwarder.Send Yarp.ForwarderMiddleware.Invoke " + outer)
      .await(2, outer);
  script_.await(3, outer.substr(outer.find(' ')));
  at(31, 2, 1).woken_by(kSockets).resume(1);
  at(35, 2).sample("System.Text.Json.Write Microsoft.AspNetCore.Mvc.Infrastructure.Invoker.Next App.Log");
  at(41, 2, 1).resume(2).resume(3).stop();
  EXPECT_THAT(path(), ElementsAre("network Yarp.Forwarder.Send 30", "running System.Text.Json.Write 10"));
}

TEST_F(DotnetWalk, MiddlewareIsBlamedForACallOfItsOwn) {
  const std::string outer = "App.Authorize Microsoft.AspNetCore.HostFilteringMiddleware.Invoke";
  at(1, 1, 1).serve().await(1, "Npgsql.Command.Execute " + outer).await(2, outer);
  at(11, 2, 1).woken_by(kSockets).resume(1).await(3, "Npgsql.Command.Execute");
  at(41, 2, 1).woken_by(kSockets).resume(3).resume(2).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Authorize 40"));
}

TEST_F(DotnetWalk, AMessageHandlerIsBlamedOnlyForItsOwnDelay) {
  const std::string handler = "App.RetryHandler.SendAsync System.Net.Http.HttpClient.SendAsync App.Fetch";
  at(1, 1, 1).serve().await(1, "System.Net.Http.HttpConnection.Send App.RetryHandler.<>n__0 " + handler);
  script_.await(2, handler).await(3, "App.Fetch");
  at(31, 2, 1).woken_by(kSockets).resume(1).resume(2).set_timer(5, 10).await(4, "App.RetryHandler.SendAsync");
  at(41, 2, 1).woken_by(kTimers).fire_timer(5).resume(4).resume(3).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Fetch 30", "sleep App.RetryHandler.SendAsync 10"));
}

TEST_F(DotnetWalk, AGeneratedGrpcClientIsNotTheUsersCode) {
  at(1, 1, 1).serve().await(1, "App.Stock+StockClient.ReserveAsync App.Stock.StockClient.Reserve");
  at(41, 2, 1).woken_by(kSockets).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Stock.StockClient.Reserve 40"));
}

TEST_F(DotnetWalk, AFullChainKeepsTheUsersInnermostCall) {
  at(1, 1, 1).serve().await(100, "Npgsql.Command.Execute");
  for (std::uint32_t layer = 0; layer < 12; ++layer)
    script_.await(layer, "App.Layer" + std::to_string(layer));
  at(41, 2, 1).woken_by(kSockets).resume(100);
  for (std::uint32_t layer = 0; layer < 12; ++layer) script_.resume(layer);
  script_.stop();
  EXPECT_THAT(path(), ElementsAre("network App.Layer0 40"));
}

TEST_F(DotnetWalk, AnEmptyConnectionPoolIsALockWithAHolder) {
  at(0, 3).dequeue(0).await(1, "Npgsql.Command.Execute App.Export");
  at(1, 1, 1).serve().await(2, "Npgsql.PoolingDataSource.Get App.Serve");
  at(41, 2).woken_by(kSockets).resume(1).enqueue(7,
                                                 "Npgsql.PoolingDataSource.Return Npgsql.Connection.Close");
  at(41, 1, 1).dequeue(7).resume(2).stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("network App.Export 40"));
  EXPECT_EQ(walked.requests.back().path.links.front().kind, Kind::lock);
}

TEST_F(DotnetWalk, ACallThatIsCancelledByATimerWaitedForTheNetwork) {
  at(1, 1, 1).serve().set_timer(5, 40).await(1, "System.Net.Http.HttpConnection.Send App.Fetch");
  at(41, 2).woken_by(kTimers).fire_timer(5).enqueue(7);
  at(41, 1, 1).dequeue(7).resume(1).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Fetch 40"));
}

constexpr const char* kEndOfRace = "System.Threading.Tasks.Task+TwoTaskWhenAnyPromise.Invoke";

TEST_F(DotnetWalk, ATimeoutIsBlamedOnTheChildThatHung) {
  at(1, 1, 1).serve().await(9, "App.Sibling App.Serve");
  script_.await(1, "Npgsql.Command.Execute App.Query App.Serve").await(2, "App.Query App.Serve");
  script_.set_timer(5, 40).await(3, "App.WithTimeout App.Serve").await(4, "App.Serve");
  at(41, 2, 1).woken_by(kTimers).fire_timer(5).resume(3, kEndOfRace).resume(4).stop();
  EXPECT_THAT(path(), ElementsAre("network App.Query 40"));
}

TEST_F(DotnetWalk, AChildThatHungInALaterStepIsBlamedFromThen) {
  at(1, 1, 1).serve().await(1, "App.Connect App.Serve").set_timer(5, 40).await(2, "App.Serve");
  at(11, 2, 1).woken_by(kSockets).resume(1).await(3, "Npgsql.Command.Execute App.Query");
  at(41, 2, 1).woken_by(kTimers).fire_timer(5).resume(2, kEndOfRace).stop();
  EXPECT_THAT(path(), ElementsAre("sleep App.Serve 10", "network App.Query 30"));
}

TEST_F(DotnetWalk, WithoutItsStackATimeoutIsKnownByTheRacesThatItLost) {
  at(0, 1, 2).serve().await(1, "App.Query App.Serve").set_timer(4, 40).await(2, "App.Serve");
  at(1, 1, 2).woken_by(kSockets).resume(1).resume(2).stop();
  at(1, 1, 1).serve().await(3, "App.Query App.Serve").set_timer(5, 40).await(4, "App.Serve");
  at(41, 2, 1).woken_by(kTimers).fire_timer(5).resume(4).stop();
  EXPECT_THAT(path(), ElementsAre("channel App.Query 40"));
}

TEST_F(DotnetWalk, ADelayIsNotBlamedOnATaskThatNobodyAwaits) {
  at(1, 1, 1).serve().await(1, "App.Audit App.Serve").set_timer(5, 40).await(2, "App.Serve");
  at(41, 2, 1).woken_by(kTimers).fire_timer(5).resume(2).stop();
  EXPECT_THAT(path(), ElementsAre("sleep App.Serve 40"));
}

std::string cut_in_a_library() {
  std::string stack;
  for (int frame = 0; frame < 100; ++frame) stack += "System.Text.Json.Write ";
  return stack;
}

TEST_F(DotnetWalk, ASampleThatLostItsCallersTakesThemFromOneNearby) {
  at(1, 1, 1).serve();
  at(11, 1).sample("App.Validate App.Serve");
  at(21, 1).sample(cut_in_a_library());
  at(31, 1).sample("System.Text.Json.Write App.Export App.Serve");
  at(41, 1, 1).stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("running App.Validate 10", "running App.Export 30"));
  EXPECT_FALSE(walked.warnings.has(Warning::stacks_cut));
}

TEST_F(DotnetWalk, OrElseItsCallerIsAGuess) {
  at(1, 1, 1).serve();
  at(21, 1).sample(cut_in_a_library());
  at(41, 1, 1).await(1, "App.Serve").resume(1).stop();
  const WalkedRequests walked(script_);
  EXPECT_THAT(walked.path(), ElementsAre("running App.Serve 40"));
  EXPECT_EQ(walked.requests.back().path.links.back().evidence, Evidence::next_event);
  EXPECT_TRUE(walked.warnings.has(Warning::stacks_cut));
}

TEST_F(DotnetWalk, TheTwoCopiesOfASplitWaitAreOne) {
  at(1, 1, 1).serve().await(1, "").await(1, "App.First");
  at(21, 2, 1).woken_by(kTimers).resume(1).await(2, "App.Second").await(2, "");
  at(41, 2, 1).woken_by(kTimers).resume(2).stop();
  EXPECT_THAT(path(), ElementsAre("sleep App.First 20", "sleep App.Second 20"));
}

TEST_F(DotnetWalk, OnceThePoolsEventsStopTimeIsNotMistakenForComputation) {
  at(0, 1).dequeue(0);
  for (std::uint8_t request = 1; request <= 4; ++request) at(100, 1, request).start();
  at(140, 1, 4).stop();
  EXPECT_THAT(path(), ElementsAre("other (unknown) 40"));
}

}  // namespace
}  // namespace longpole
