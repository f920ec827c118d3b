#include <gmock/gmock.h>
#include <unistd.h>

#include "host/memory/resident_memory.h"
#include "host/memory/rise_detector.h"
#include "recorder/triggers/rss_watch.h"
#include "runtimes/dotnet/live/heap_layout.h"
#include "runtimes/go/memory/heap_profiles.h"
#include "support/files.h"

namespace longpole {
namespace {

TEST(ResidentMemory, TakesTheTightestCgroupInEitherVersionAndIgnoresCachedFiles) {
  const TempFolder own;
  const TempFolder parent;
  own.add("memory.max", "max\n");
  parent.add("memory.limit_in_bytes", "9000000\n");
  parent.add("memory.usage_in_bytes", "8000000\n");
  parent.add("memory.stat", "cache 1\ntotal_inactive_file 3000000\n");
  const ResidentMemory memory(find_process(ProcessId{::getpid()}).value(), {own.path(), parent.path()});
  EXPECT_EQ(memory.limit(), 9'000'000);
  EXPECT_EQ(memory.headroom(), 4'000'000);
}

TEST(HeapLayout, IsTheRegionsAndNotTheArenasOrTablesBesideThem) {
  const std::vector<Mapping> mappings = parse_mappings(
      "7f761f47f000-7f761f483000 rw-p 00000000 00:00 0\n"
      "7f761f483000-7f76a0000000 ---p 00000000 00:00 0\n"
      "7f76a0000000-7f76a0011000 rw-p 00000000 00:00 0\n"
      "7f76a0011000-7f76a2000000 ---p 00000000 00:00 0\n"
      "7f76a2000000-7f76a2011000 rw-p 00000000 00:00 0\n"
      "7f76a2011000-7f76a4000000 ---p 00000000 00:00 0\n"
      "7f76a4000000-7f76a4400000 rw-p 00000000 00:00 0\n"
      "7f76a4400000-7f76a4800000 rw-p 00000000 00:00 0\n"
      "7f76a4800000-7fb6a0000000 ---p 00000000 00:00 0\n"
      "7fb6a0000000-7fb6a0021000 rw-p 00000000 00:00 0\n"
      "7fb6a0021000-7fb6a4000000 ---p 00000000 00:00 0\n"
      "7fb6a4000000-7fb6a4009000 rw-p 00000000 08:01 7 /app/Shop.dll\n");
  const std::vector<Mapping> heap = dotnet::heap_mappings_in(mappings);
  ASSERT_EQ(heap.size(), 4);
  EXPECT_EQ(heap.front().start, 0x7f76a0000000);
  EXPECT_THAT(dotnet::heap_mappings_in(std::span(mappings).subspan(8)), testing::IsEmpty());
}

TEST(RiseDetector, SeesASuddenRiseAndNotAClimbOrARhythm) {
  const auto rises_in = [](std::uint64_t (*megabytes_at)(int)) {
    RiseDetector detector;
    int rises = 0;
    for (int tenth = 0; tenth < 100; ++tenth)
      rises += detector.is_rising(100 * kMillisecond * tenth, 1'000'000 * megabytes_at(tenth)) && tenth > 20
                   ? 1
                   : 0;
    return rises;
  };
  EXPECT_GT(rises_in([](int tenth) -> std::uint64_t { return tenth > 50 ? 200 : 100; }), 0);
  EXPECT_EQ(rises_in([](int tenth) -> std::uint64_t { return 100 + tenth; }), 0);
  EXPECT_EQ(rises_in([](int tenth) -> std::uint64_t { return 100 + 20 * (tenth % 5); }), 0);
}

TEST(RssWatch, FiresOnceInAnEpisodeAndNeverOnAShareOfNoLimit) {
  const TriggerRules rules{.rss_share_over = 0.9};
  RssWatch watch(rules);
  EXPECT_FALSE(watch.check({5000, 0}, 0));
  EXPECT_FALSE(watch.check({900, 1000}, 0));
  EXPECT_THAT(watch.check({901, 1000}, kSecond).value(), testing::HasSubstr("90%"));
  EXPECT_FALSE(watch.check({990, 1000}, 2 * kSecond));
  EXPECT_FALSE(watch.check({100, 1000}, 40 * kSecond));
  EXPECT_TRUE(watch.check({950, 1000}, 41 * kSecond));
}

TEST(GoTotals, GiveTheRuntimesClassesAndItsLimit) {
  ProcessReading reading;
  go::read_runtime_totals(
      "\n# Sys = 1000\n# HeapAlloc = 300\n# HeapSys = 800\n# HeapReleased = 200\n# Stack = 50 / 50\n# "
      "GCCPUFraction = 2.5e-02\n",
      reading);
  EXPECT_EQ(reading.runtime_bytes(), 800);
  EXPECT_EQ(reading.heap, 600);
  EXPECT_EQ(reading.collector_ppm, 25'000);
  EXPECT_EQ(go::parse_memory_limit("3MiB"), 3 << 20);
  EXPECT_EQ(go::parse_memory_limit("off"), 0);
}

}  // namespace
}  // namespace longpole
