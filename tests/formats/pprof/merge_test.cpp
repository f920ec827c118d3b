#include "formats/pprof/merge.h"

#include <gmock/gmock.h>

#include <array>

#include "formats/pprof/reader.h"
#include "support/small_pprof.h"

namespace longpole::pprof {
namespace {

TEST(MergedProfiles, KeepEachSamplesStackAndShareTheirTables) {
  const std::string first = cpu_pprof({{"main a", 1}}, kSecond);
  const std::string second = cpu_pprof({{"b main", 2}, {"main a", 4}}, 2 * kSecond);
  const Profile merged =
      read_profile(as_bytes(merge_profiles(std::array{as_bytes(first), as_bytes(second)})));

  std::vector<std::string> samples;
  for (const Profile::Sample& sample : merged.samples) {
    std::string text = std::to_string(sample.values[0]);
    for (const std::uint32_t location : sample.locations) {
      const Profile::Line& line = merged.locations[location].lines[0];
      text += " " + merged.strings[merged.functions[line.function].name] + ":" + std::to_string(line.number);
    }
    samples.push_back(text);
  }
  EXPECT_THAT(samples, testing::ElementsAre("1 a:2 main:1", "2 main:2 b:1", "4 a:2 main:1"));
  EXPECT_EQ(merged.functions.size(), 3);
  EXPECT_EQ(merged.locations.size(), 4);
  EXPECT_EQ(merged.duration_ns, 3 * kSecond);
  EXPECT_EQ(merged.period, 10 * kMillisecond);
  ASSERT_EQ(merged.sample_types.size(), 2);
  EXPECT_EQ(merged.label_of(merged.sample_types[1]), "cpu/nanoseconds");
}

}  // namespace
}  // namespace longpole::pprof
