// What differs between versions and settings of the runtime.
#include <gmock/gmock.h>

#include "support/files.h"
#include "support/request_script.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::ElementsAre;

// Thread 3 holds the lock, if that is an id of the kernel's.
WalkedRequests contended_on(std::uint16_t version) {
  RequestScript script;
  script.runtime_version(version).at(1, 1, 1).serve().contend(3, "App.Serve");
  script.at(10, 3).sample("App.Holder").at(21, 1, 1).acquire().stop();
  return WalkedRequests(script);
}

TEST(DotnetVersions, AManagedThreadIdIsNotTakenForALocksHolder) {
  EXPECT_THAT(contended_on(10).path(), ElementsAre("running App.Holder 20"));
  const WalkedRequests walked = contended_on(11);
  EXPECT_THAT(walked.path(), ElementsAre("lock App.Serve 20"));
  EXPECT_TRUE(walked.warnings.has(Warning::lock_holder_unknown));
}

// A pool thread queues the socket's work item at 1 ms, and it runs at 41 ms.
WalkedRequests queued_on(std::uint16_t version) {
  RequestScript script;
  script.runtime_version(version).without_stacks();
  script.at(0, RequestScript::kSocketThread).mark(dotnet::MarkKind::socket_thread).enqueue(9);
  script.at(1, 1).dequeue(9).enqueue(9).at(41, 1, 1).dequeue(9).start().stop();
  return WalkedRequests(script);
}

TEST(DotnetVersions, ArrivalIsEstimatedOnlyWhereOneItemServesAllSockets) {
  EXPECT_THAT(queued_on(10).path(), ElementsAre("runnable (unknown) 20"));
  const WalkedRequests walked = queued_on(11);
  EXPECT_THAT(walked.path(), ElementsAre("runnable (unknown) 40"));
  EXPECT_FALSE(walked.warnings.has(Warning::arrival_estimated));
}

TEST(DotnetVersions, AwaitsThatRaiseNoEventAreSaidToBeUnseen) {
  RequestScript script;
  script.without_stacks().window(0, 100).at(1, 1, 1).serve().set_timer(1, 30);
  script.at(31, 2, 1).dequeue(0).fire_timer(1).stop();
  const WalkedRequests walked(script);
  EXPECT_THAT(walked.path(), ElementsAre("sleep (unknown) 30"));
  EXPECT_TRUE(walked.warnings.has(Warning::awaits_unseen));
}

TEST(DotnetVersions, SlowerSamplesStandForLonger) {
  RequestScript script({.sample_period = 50 * kMillisecond});
  script.at(1, 1, 1).serve();
  for (const double time : {45, 95, 145}) script.at(time, 1).sample("App.Reprice");
  script.at(191, 1, 1).stop();
  EXPECT_THAT(WalkedRequests(script).path(), ElementsAre("running App.Reprice 190"));
}

TEST(DotnetVersions, APauseOutsideACollectionHasNoCulprit) {
  constexpr std::uint32_t kForGcPreparation = 6;
  RequestScript script;
  script.at(1, 1, 1).serve().at(1, 5).suspend(kForGcPreparation).at(21, 5).restart().at(21, 1, 1).stop();
  const WalkedRequests walked(script);
  EXPECT_THAT(walked.path(), ElementsAre("gc_pause (unknown) 20"));
  EXPECT_EQ(walked.stacks.text(walked.longest().detail), "the collector's own upkeep");
}

TEST(DotnetVersions, ATraceOfAWholeMachineIsRefusedByName) {
  RequestScript script;
  script.at(1, 1, 1).serve().kernel_event().at(2, 1, 1).stop();
  const TempFolder folder;
  EXPECT_THAT(run_longpole({"latency", folder.add("all.nettrace", script.bytes())}).err,
              testing::HasSubstr("is from dotnet-trace collect-linux"));
}

}  // namespace
}  // namespace longpole
