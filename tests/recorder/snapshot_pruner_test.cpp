#include "recorder/snapshots/snapshot_pruner.h"

#include <gmock/gmock.h>

#include "recorder/server/metrics.h"
#include "recorder/snapshots/snapshot_writer.h"
#include "runtimes/go/traits.h"
#include "support/files.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Pruning : public testing::Test {
 protected:
  // Ten bytes, with its summary.
  fs::path add(const std::string& target, TriggerKind trigger) {
    const std::string stem = store_.new_path(target, WallTime{++seconds_ * kSecond}, trigger).filename();
    folder_.add(stem + ".json", "{}");
    return folder_.add(stem + ".trace", "12345678");
  }

  // The seconds at which they were taken.
  std::string kept() const {
    std::string seconds;
    for (const SnapshotStore::Entry& snapshot : store_.snapshots()) seconds += snapshot.stem.substr(14, 1);
    return seconds;
  }

  TempFolder folder_;
  SnapshotStore store_{folder_.path(), 35};
  RecorderLog log_;
  TargetStatus target_{"shop"};
  SnapshotPruner pruner_{store_, log_};
  Nanos seconds_ = 0;
};

TEST_F(Pruning, RemovesItsOwnOldestAndNothingElse) {
  const std::string stem = add("../a b", TriggerKind::heap).stem();
  // The check in a name must never change, or earlier snapshots would stay for ever.
  EXPECT_EQ(stem, "19700101T000001000Z-___a_b-heap-b6b2b4");
  const std::vector<std::string> others{"notes.json", stem + "-keep.trace", stem + ".trace.gz",
                                        "19700101T000000000Z-a-heap-000000.trace"};
  for (const std::string& name : others) folder_.add(name, std::string(99, 'x'));
  for (int more = 0; more < 3; ++more) pruner_.add(target_, add("../a b", TriggerKind::heap), false);
  EXPECT_EQ(kept(), "234");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 6 + others.size());
}

TEST_F(Pruning, KeepsTheNewestOfEachTargetAndTriggerLongestAndReportsEachDeletion) {
  add("shop", TriggerKind::target_exit);
  add("auth", TriggerKind::latency);
  std::vector<fs::path> storm(3);
  for (fs::path& each : storm) each = add("shop", TriggerKind::latency);
  pruner_.add(target_, storm.back(), false);
  EXPECT_EQ(kept(), "125");

  const std::vector<LogMessage> told = log_.take({});
  ASSERT_EQ(told.size(), 2);
  EXPECT_THAT(told[0].text, HasSubstr("deleted for room: " + storm[0].string()));
  EXPECT_THAT(told[1].json, testing::AllOf(HasSubstr(R"("type":"removed")"), HasSubstr(storm[1].string())));
  EXPECT_TRUE(told[0].warnings.has(Warning::snapshot_removed));
  EXPECT_FALSE(told[1].warnings.has(Warning::snapshot_removed));
  TargetStatus* const target = &target_;
  EXPECT_THAT(metrics_text({&target, 1}), HasSubstr("longpole_snapshots_removed_total{target=\"shop\"} 2\n"));

  pruner_.add(target_, add("shop", TriggerKind::signal), false);
  EXPECT_EQ(kept(), "256");
}

TEST_F(Pruning, SparesThoseThatWaitAndNamesOneThatWasNeverPassedOn) {
  std::vector<fs::path> storm(5);
  for (fs::path& each : storm) pruner_.add(target_, each = add("shop", TriggerKind::latency), true);
  EXPECT_EQ(kept(), "12345");
  pruner_.release(target_, storm[0], true);
  pruner_.release(target_, storm[1], false);
  pruner_.release(target_, storm[2], true);
  EXPECT_EQ(kept(), "345");
  std::vector<bool> is_lost;
  for (const LogMessage& item : log_.take({}))
    is_lost.push_back(item.warnings.has(Warning::snapshot_not_passed_on));
  EXPECT_THAT(is_lost, ElementsAre(false, true));
}

TEST_F(Pruning, LetsASlowProgramHaveEverySnapshot) {
  const TempFolder uploads;
  const std::string program = uploads.add(
      "hook", "#!/bin/sh\nuntil [ -e \"$0.go\" ]; do sleep 0.02; done\ncp \"$1\" \"$2\" \"${0%/*}\"");
  fs::permissions(program, fs::perms::owner_all);
  const Ring ring(kSecond, 1);
  {
    SnapshotHook hook(program, 60 * kSecond, log_);
    for (int count = 0; count < 4; ++count) {
      SnapshotWriter(store_, pruner_, log_, &hook)
          .submit(target_, {"shop",
                            {},
                            {.runtime = &go::kTraits,
                             .start = WallTime{count * kSecond},
                             .pieces = {ring.new_piece()},
                             .compose = [](const Pieces&, const ByteOutput& output) {
                               output(as_bytes(encode_text_trace("0 1 begin 1 a\n1 1 end 1")));
                             }}});
    }
    uploads.add("hook.go", "");
  }
  EXPECT_EQ(SnapshotStore(uploads.path(), 1).files().size(), 8);
  EXPECT_EQ(kept(), "3");
}

}  // namespace
}  // namespace longpole
