#include "host/cgroup.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "host/stops/freeze_watch.h"
#include "host/stops/throttle_watch.h"
#include "support/files.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class CgroupFixture : public testing::Test {
 protected:
  std::filesystem::path put(const std::string& file, const std::string& text) {
    std::filesystem::create_directories((top / file).parent_path());
    write_file(top / file, text);
    return (top / file).parent_path();
  }

  [[nodiscard]] std::vector<std::filesystem::path> folders(const std::string& membership) const {
    return Cgroups(ProcessId{42}, membership, {top / "ours", top / "theirs"}).folders("cpu");
  }

  // Reads as the monitor would, for a second. A period ends 37 ms into each 100, and the last of them after a
  // stop of 60 ms on two CPUs, which `file` counts.
  std::vector<Stop> watch_one_stop(ThrottleWatch& watch, const std::string& file,
                                   bool counts_periods = true) {
    std::vector<Stop> stops;
    for (Nanos from = kSecond, now = 0; from < 2 * kSecond; from = now) {
      now = std::min(from + 19 * kMillisecond, watch.next_reading(from));
      put(file, fmt::format("nr_periods {}\nthrottled_usec {}\n",
                            counts_periods ? (now - 37 * kMillisecond) / (100 * kMillisecond) : 0,
                            now >= kEnd ? 120'000 : 0));
      watch.read(from, [now] { return now; });
      if (const auto stop = watch.take_stop(now, from < kEnd && now >= kEnd ? 60 * kMillisecond : 0, false))
        stops.push_back(*stop);
    }
    return stops;
  }

  static constexpr Nanos kEnd = 1937 * kMillisecond;
  TempFolder folder;
  const std::filesystem::path top = folder.path();
};

TEST_F(CgroupFixture, FindsAGroupOfVersion2WithItsParents) {
  const auto own = put("ours/pod/app/cgroup.procs", "7\n42\n");
  EXPECT_THAT(folders("0::/pod/app\n"), ElementsAre(own, own.parent_path(), top / "ours/"));
}

TEST_F(CgroupFixture, PrefersVersion1WhereItHasTheController) {
  const auto own = put("ours/cpu/app/cgroup.procs", "42\n");
  put("ours/other/cgroup.procs", "42\n");
  EXPECT_EQ(folders("3:cpuset:/x\n2:cpu,cpuacct:/app\n0::/other\n").at(0), own);
}

TEST_F(CgroupFixture, ASidecarDoesNotTakeItsOwnGroupForTheServices) {
  put("ours/cgroup.procs", "7\n");
  EXPECT_THAT(folders("0::/../app\n"), IsEmpty());
  put("theirs/cgroup.procs", "42\n");
  EXPECT_THAT(folders("0::/../app\n"), ElementsAre(top / "theirs/"));
}

TEST_F(CgroupFixture, ReadsQuotasOfBothVersions) {
  EXPECT_EQ(quota_in(put("a/cpu.max", "150000 100000\n")).cpus(), 1.5);
  EXPECT_EQ(quota_in(put("b/cpu.max", "max 100000\n")).time, 0);
  put("c/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(quota_in(put("c/cpu.cfs_quota_us", "25000\n")).cpus(), 0.5);
  EXPECT_EQ(quota_in(put("c/cpu.cfs_quota_us", "-1\n")).time, 0);
}

TEST_F(CgroupFixture, AParentsQuotaGivesAStopThatEndsWithItsPeriod) {
  put("pod/app/cpu.stat", "nr_periods 0\nthrottled_usec 0\n");
  put("pod/cpu.stat", "nr_periods 9\nthrottled_usec 0\n");
  ThrottleWatch watch;
  watch.follow(std::array{put("pod/app/cpu.max", "50000 100000\n"), put("pod/cpu.max", "80000 100000\n")});
  EXPECT_EQ(watch.quota().cpus(), 0.5);

  const std::vector<Stop> stops = watch_one_stop(watch, "pod/cpu.stat");
  ASSERT_EQ(stops.size(), 1);
  EXPECT_EQ(stops[0].length, 60 * kMillisecond);
  EXPECT_LE(stops[0].earliest_end(), kEnd);
  EXPECT_GE(stops[0].end, kEnd);
  EXPECT_LE(stops[0].end - stops[0].earliest_end(), kMillisecond);
  EXPECT_EQ(watch.quota().cpus(), 0.8);
}

TEST_F(CgroupFixture, AContainerSeesTheStopsOfItsHiddenPod) {
  ThrottleWatch watch;
  watch.follow(std::array{put("app/cpu.stat.local", "throttled_usec 0\n")});
  const std::vector<Stop> stops = watch_one_stop(watch, "app/cpu.stat.local", false);
  ASSERT_EQ(stops.size(), 1);
  EXPECT_EQ(stops[0].length, 60 * kMillisecond);
  EXPECT_EQ(watch.quota().time, 0);
}

TEST_F(CgroupFixture, TheFreezerOfVersion2GivesAStop) {
  FreezeWatch watch;
  watch.follow(put("app/cgroup.events", "populated 1\nfrozen 0\n"));
  EXPECT_FALSE(watch.poll(0, 20, 'S', true));
  put("app/cgroup.events", "populated 1\nfrozen 1\n");
  EXPECT_FALSE(watch.poll(20, 40, 'S', false));
  EXPECT_FALSE(watch.poll(40, 300, 'S', false));
  put("app/cgroup.events", "populated 1\nfrozen 0\n");
  EXPECT_EQ(watch.poll(300, 302, 'R', true), (Stop{0, 302, 300, 2, Kind::frozen}));
}

}  // namespace
}  // namespace longpole
