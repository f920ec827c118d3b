#include <gmock/gmock.h>

#include <map>
#include <vector>

#include "base/hash.h"
#include "runtimes/dotnet/walk/recent_log.h"
#include "runtimes/dotnet/walk/recent_map.h"
#include "runtimes/dotnet/walk/recent_search.h"

namespace longpole::dotnet {
namespace {

enum class LoggedId : std::uint64_t { none };

TEST(RecentLog, HoldsExactlyItsNewestEntriesLapAfterLap) {
  constexpr std::size_t kLimit = 5;
  RecentLog<LoggedId, std::size_t> log(kLimit);
  EXPECT_EQ(log.find(LoggedId::none), nullptr);
  for (std::size_t newest = 1; newest <= 4 * kLimit; ++newest) {
    ASSERT_EQ(index_of(log.add(10 * newest)), newest);
    std::vector<std::size_t> held;
    for (std::size_t id = 0; id <= newest; ++id) {
      const std::size_t* entry = log.find(id_at<LoggedId>(id));
      const bool is_held = id > 0 && id + kLimit > newest;
      ASSERT_EQ(entry == nullptr ? 0 : *entry, is_held ? 10 * id : 0);
      if (is_held) held.push_back(10 * id);
    }
    ASSERT_TRUE(std::ranges::equal(log.all(), held));
  }
}

TEST(RecentMap, AgreesWithAPlainMapAsItGrowsAndLosesKeys) {
  RecentMap<std::uint64_t, std::uint64_t> map;
  std::map<std::uint64_t, std::uint64_t> plain;
  for (std::uint64_t turn = 0; turn < 5000; ++turn) {
    const std::uint64_t key = scramble(turn) % (turn / 8 + 4);
    const std::uint64_t* found = map.find(key);
    ASSERT_EQ(found == nullptr ? 0 : *found, plain.contains(key) ? plain[key] : 0);
    if (turn % 3 == 0) {
      map.erase(key);
      plain.erase(key);
    } else {
      map[key] += turn;
      plain[key] += turn;
    }
  }
  EXPECT_EQ((std::map<std::uint64_t, std::uint64_t>(map.begin(), map.end())), plain);
}

TEST(RecentSearch, FindsEveryPartitionPoint) {
  for (std::ptrdiff_t size = 0; size < 20; ++size) {
    for (std::ptrdiff_t point = 0; point <= size; ++point) {
      std::vector<int> values(point, 0);
      values.resize(size, 1);
      const auto found =
          recent_partition_point(values.begin(), values.end(), [](int value) { return value == 0; });
      ASSERT_EQ(found - values.begin(), point);
    }
  }
}

}  // namespace
}  // namespace longpole::dotnet
