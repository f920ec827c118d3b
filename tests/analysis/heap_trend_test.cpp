#include "analysis/memory/heap_trend.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "base/hash.h"

namespace longpole {
namespace {

// A heap of so many megabytes at each time, in a recording of ten seconds.
class Trend : public testing::Test {
 protected:
  void collect(double from, double until, double every, const std::function<double(double)>& megabytes_at) {
    for (int number = 0; from + number * every < until; ++number) {
      const double time = from + number * every;
      trend_.add(std::llround(time * kSecond), static_cast<std::uint64_t>(1e6 * megabytes_at(time)));
    }
  }
  void warm_up(double until, double megabytes) {
    collect(0, until, until / 10, [=](double time) { return 1 + megabytes * time / until; });
  }
  // From -1 to 1.
  static double noise(double time) {
    return static_cast<double>(scramble(static_cast<std::uint64_t>(1000 * time)) % 2001) / 1000 - 1;
  }
  [[nodiscard]] double megabytes_per_second() const { return trend_.bytes_per_second(0, 10 * kSecond) / 1e6; }

  HeapTrend trend_;
};

TEST_F(Trend, AWarmUpIsNoGrowth) {
  warm_up(0.2, 12);
  collect(0.2, 10, 0.5, [](double time) { return 13 + noise(time); });
  EXPECT_EQ(megabytes_per_second(), 0);
}

TEST_F(Trend, NorIsOneThatTakesAThirdOfTheTime) {
  warm_up(3.3, 100);
  collect(3.3, 10, 0.2, [](double time) { return 101 + noise(time); });
  EXPECT_EQ(megabytes_per_second(), 0);
}

TEST_F(Trend, NorOneAfterWhichNothingIsCollected) {
  warm_up(0.2, 12);
  EXPECT_EQ(megabytes_per_second(), 0);
}

TEST_F(Trend, NorOneAfterWhichLittleIs) {
  warm_up(0.2, 12);
  collect(4, 10, 4, [](double) { return 13; });
  EXPECT_EQ(megabytes_per_second(), 0);
}

TEST_F(Trend, ALeakAfterAWarmUpHasItsOwnRate) {
  warm_up(2, 200);
  collect(2, 10, 0.1, [](double time) { return 200 + 3 * (time - 2) + noise(time); });
  EXPECT_NEAR(megabytes_per_second(), 3, 0.15);
}

TEST_F(Trend, ALeakShowsUnderASawtooth) {
  collect(0, 10, 0.05, [](double time) { return 50 + 4 * time + 30 * std::fmod(time, 1); });
  EXPECT_NEAR(megabytes_per_second(), 4, 0.4);
}

TEST_F(Trend, ALeakThatBeginsLateShows) {
  collect(0, 10, 0.1, [](double time) { return 50 + 10 * std::max(time - 5, 0.0); });
  EXPECT_GT(megabytes_per_second(), 5);
}

TEST_F(Trend, ALeakShowsThoughEachCollectionWaitsForTheHeapToDouble) {
  for (const double time : {0.35, 0.7, 1.4, 2.8, 5.6})
    collect(time, time + 1, 1, [](double at) { return 20 * at; });
  EXPECT_NEAR(megabytes_per_second(), 20, 0.01);
}

}  // namespace
}  // namespace longpole
