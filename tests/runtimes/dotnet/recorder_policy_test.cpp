#include <gmock/gmock.h>

#include <algorithm>

#include "runtimes/dotnet/live/recorder/recorder_connection.h"
#include "support/fake_transport.h"

namespace longpole::dotnet {
namespace {

using testing::Contains;
using testing::Not;

// Runs a connection to a fake service as the recorder does with --detail auto.
class RecorderPolicy : public testing::Test, RequestSink {
 protected:
  void connect(const FakeTransport::Service& service) {
    auto transport = std::make_unique<FakeTransport>(service);
    fake_ = transport.get();
    ConnectionContext context{stop_, ring_, this, nullptr, warnings_};
    context.explains_memory = explains_memory_;
    connection_ = connect_recorder(std::move(transport), context);
  }

  Level run_for(Nanos time, bool is_raised = false) {
    Level level = Level::light;
    for (const Nanos end = fake_->now() + time; fake_->now() < end; connection_->pump()) {
      level = connection_->set_level(connection_->affordable_level(is_raised));
    }
    return level;
  }

  bool offer(const Request& request) override {
    longest_ = std::max(longest_, request.duration());
    return false;
  }
  void take(const Request& /*request*/, const Path& /*path*/,
            std::vector<Annotation> /*annotations*/) override {}

  StopFlag stop_;
  Ring ring_{10 * kSecond, 64 << 20};
  Warnings warnings_;
  FakeTransport* fake_ = nullptr;
  std::unique_ptr<Connection> connection_;
  Nanos longest_ = 0;
  bool explains_memory_ = false;
};

TEST_F(RecorderPolicy, AStallInOurOwnRundownIsNoRequestButASlowOneIs) {
  connect({});
  run_for(2 * kSecond);
  // The snapshot needs a second rundown, for a method that the first did not list.
  fake_->service.stall_in_rundown = 200 * kMillisecond;
  for (const Nanos trigger = connection_->now(); !connection_->prepare_snapshot(trigger);)
    connection_->pump();
  run_for(2 * kSecond);
  EXPECT_THAT(fake_->ended, Contains("rundown").Times(2));
  EXPECT_TRUE(connection_->is_attached());
  EXPECT_GT(longest_, 0);
  EXPECT_LT(longest_, 2 * kMillisecond);
  fake_->service.slow_await = 200 * kMillisecond;
  run_for(2 * kSecond);
  EXPECT_GT(longest_, 200 * kMillisecond);
}

TEST_F(RecorderPolicy, IsAttachedOnlyOnceItsFirstLevelIsInForce) {
  connect({});
  while (!connection_->is_attached()) run_for(1);
  EXPECT_EQ(connection_->set_level(connection_->affordable_level(false)), Level::waits);
  EXPECT_THAT(fake_->started,
              testing::ElementsAre("code", "collections", "rundown", "ids", "light", "pauses", "flows"));
}

TEST_F(RecorderPolicy, ACrashWhileAllocationsAreSampledStillLosesItsEnd) {
  explains_memory_ = true;
  connect({.time_between_requests = 700 * kMillisecond});
  run_for(3 * kSecond);
  ASSERT_THAT(fake_->started, Contains("allocations"));
  fake_->service.exits_at = fake_->now() + kMillisecond;
  while (!connection_->pump()) continue;
  EXPECT_LT(connection_->snapshot_ring(0).pieces.back()->until, connection_->now());
}

TEST_F(RecorderPolicy, TakesStacksOnlyForASnapshot) {
  connect({});
  EXPECT_EQ(run_for(5 * kSecond), Level::waits);
  EXPECT_THAT(fake_->started, Not(Contains("stacks")));
  for (const Nanos trigger = connection_->now(); !connection_->prepare_snapshot(trigger);)
    connection_->pump();
  EXPECT_THAT(fake_->ended, Contains("stacks").Times(1));
  EXPECT_TRUE(connection_->snapshot_ring(connection_->now() - kSecond).has_paths);
}

TEST_F(RecorderPolicy, BacksOffAtTheMeasuredCostAndReturnsWhenTrafficFalls) {
  connect({.event_cost = 10 * kMicrosecond});
  EXPECT_EQ(run_for(60 * kSecond), Level::light);
  EXPECT_THAT(fake_->started, Contains("flows").Times(1));
  EXPECT_LT(fake_->time_on("flows"), 5 * kSecond);
  EXPECT_TRUE(warnings_.has(Warning::tracing_backed_off));
  fake_->service.time_between_requests = 100 * kMillisecond;
  EXPECT_EQ(run_for(5 * kSecond), Level::waits);
}

TEST_F(RecorderPolicy, WithStacksItOnlyTimesRequestsUntilItIsRaised) {
  connect({.version = "8.0.0", .can_omit_stacks = false});
  EXPECT_EQ(run_for(5 * kSecond), Level::light);
  EXPECT_THAT(fake_->started, Not(Contains("flows")));
  EXPECT_THAT(fake_->ended, Contains("ids"));
  EXPECT_TRUE(warnings_.has(Warning::stacks_stay_on));
  EXPECT_EQ(run_for(3 * kSecond, true), Level::full);
}

TEST_F(RecorderPolicy, ARaisedLevelSamplesOnlyAfterTimeOnAThread) {
  connect({.slow_await = 80 * kMillisecond});
  EXPECT_EQ(run_for(5 * kSecond, true), Level::waits);
  fake_->service.slow_thread = 80 * kMillisecond;
  EXPECT_EQ(run_for(5 * kSecond, true), Level::full);
  EXPECT_EQ(run_for(2 * kSecond, false), Level::waits);
  EXPECT_THAT(fake_->started, Contains("flows").Times(1));
}

TEST_F(RecorderPolicy, SamplesAHeldThreadAtOnceButNotForEver) {
  connect({.slow_await = 500 * kMillisecond, .sampler_pause = 100 * kMicrosecond});
  run_for(5 * kSecond);
  EXPECT_THAT(fake_->started, Not(Contains("sampler")));
  fake_->hang();
  run_for(kSecond);
  EXPECT_THAT(fake_->started, Contains("sampler").Times(1));
  EXPECT_EQ(run_for(60 * kSecond), Level::waits);
  EXPECT_GT(fake_->time_on("sampler"), kSecond);
  EXPECT_LT(fake_->time_on("sampler"), 6 * kSecond);
}

}  // namespace
}  // namespace longpole::dotnet
