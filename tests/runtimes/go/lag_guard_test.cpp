#include "runtimes/go/live/lag_guard.h"

#include <gtest/gtest.h>

#include "runtimes/go/live/stall_watch.h"

namespace longpole::go {
namespace {

// An idle server sends its trace only every few seconds, when its write buffer is full.
TEST(LagGuard, WaitsForAServiceWhoseTrafficHasJustStopped) {
  LagGuard moderate;
  EXPECT_FALSE(moderate.is_behind(6 * kSecond, 5 * kSecond, 200'000));
  EXPECT_FALSE(moderate.is_behind(11 * kSecond, 5 * kSecond, 200'000));

  LagGuard busy;
  EXPECT_FALSE(busy.is_behind(6 * kSecond, 5 * kSecond, 50'000'000));
  EXPECT_FALSE(busy.is_behind(9 * kSecond, 7 * kSecond, 50'004'000));
  EXPECT_FALSE(busy.is_behind(13 * kSecond, 7 * kSecond, 50'004'000));
}

TEST(LagGuard, SeesThatAnIdleServiceHasBecomeTooBusyForItsLink) {
  LagGuard guard;
  EXPECT_FALSE(guard.is_behind(59 * kSecond, 58 * kSecond, 60'000));
  EXPECT_TRUE(guard.is_behind(64 * kSecond, 58 * kSecond, 400'000));
}

TEST(StallWatch, ReportsEachStallOnceAndNoIdleServersBuffering) {
  go::StallWatch watch;
  watch.received(kSecond);
  watch.waited_in_vain(5 * kSecond);
  watch.received(kSecond);
  EXPECT_FALSE(watch.take());

  watch.waited_in_vain(7 * kSecond);
  EXPECT_FALSE(watch.take().value().has_ended);
  watch.waited_in_vain(kSecond);
  watch.received(9 * kSecond);
  EXPECT_FALSE(watch.take());

  watch.received(4 * kSecond);
  EXPECT_TRUE(watch.take().value().has_ended);
}

}  // namespace
}  // namespace longpole::go
