#include "host/stops/thread_waits.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <chrono>
#include <latch>
#include <thread>

namespace longpole {
namespace {

using testing::HasSubstr;

// The test's own process stands for a service.
class OwnThreads : public testing::Test {
 protected:
  void SetUp() override {
    waits.survey(monotonic_now());
    if (!has_switches()) GTEST_SKIP() << waits.shortfall_since(0);
  }

  [[nodiscard]] bool has_switches() const { return waits.has_switches_since(monotonic_now()); }

  const Process self = find_process(ProcessId{::getpid()}).value();
  ThreadWaits waits{self, true, 0};
};

TEST_F(OwnThreads, LostSwitchesAreAdmittedForTheirTimeAlone) {
  std::vector<Stop> stops;
  // The kernel reports a loss only once the ring has room again.
  for (const int sleeps : {2000, 1}) {
    for (int count = 0; count < sleeps; ++count) std::this_thread::sleep_for(std::chrono::microseconds(50));
    EXPECT_TRUE(waits.poll(monotonic_now(), {}, stops));
  }
  EXPECT_THAT(waits.shortfall_since(0), HasSubstr("lost"));
  EXPECT_TRUE(has_switches());
  EXPECT_EQ(waits.shortfall_since(monotonic_now()), "");
}

TEST_F(OwnThreads, ManyThreadsTakeABoundedNumberOfDescriptors) {
  const std::size_t before = self.list("fd").size();
  std::latch done(1);
  std::vector<std::jthread> threads(2 * ThreadWaits::kMaxFollowed);
  for (std::jthread& each : threads) each = std::jthread([&] { done.wait(); });
  waits.survey(monotonic_now());
  EXPECT_LE(self.list("fd").size(), before + ThreadWaits::kMaxFollowed);
  EXPECT_GT(waits.threads().size(), threads.size());
  EXPECT_FALSE(has_switches());
  EXPECT_THAT(waits.shortfall_since(0), HasSubstr("busiest"));
  done.count_down();
}

}  // namespace
}  // namespace longpole
