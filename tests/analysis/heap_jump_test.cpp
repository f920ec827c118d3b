// Who is named for a jump in four hours of steady work.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "analysis/memory/memory_ranking.h"
#include "base/hash.h"
#include "runtimes/dotnet/traits.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t kOneMegabyte = 1'000'000;
constexpr int kSpikeAt = 9000;
constexpr int kEnd = 4 * 3600;

class Jump : public testing::Test {
 protected:
  Jump() { ranking_.begin(dotnet::kTraits, WallTime{}); }

  StackId call(std::string_view name) {
    return stacks_.intern({{}, stacks_.intern_function(name, "", Owner::user)});
  }
  void collect(Nanos time, std::string_view function, std::uint64_t megabytes,
               GcReason reason = GcReason::small_allocation) {
    ranking_.on_collection(
        {.time = time, .reason = reason, .heap_bytes = megabytes * kOneMegabyte, .stack = call(function)});
  }
  void allocate(Nanos time, std::string_view function, std::uint64_t megabytes) {
    ranking_.on_allocation({.time = time, .stack = call(function), .bytes = megabytes * kOneMegabyte});
  }
  // A collection a second, and if sampled about 50 MB.
  void render(int from, int until, std::uint64_t heap, bool is_sampled) {
    for (int second = from; second < until; ++second) {
      collect(second * kSecond, "Render", heap);
      if (is_sampled)
        allocate(second * kSecond, "Render", 40 + scramble(static_cast<std::uint64_t>(second)) % 20);
    }
  }

  std::vector<std::string> suspects() {
    Warnings warnings;
    const MemoryReport report = ranking_.finish(warnings);
    EXPECT_TRUE(report.jump);
    std::vector<std::string> words;
    words.reserve(report.jump_suspects.size());
    for (const JumpSuspect& each : report.jump_suspects)
      words.push_back(fmt::format("{} {}", stacks_.name(each.stack), each.bytes / kOneMegabyte));
    return words;
  }

  StackTable stacks_;
  MemoryRanking ranking_{stacks_, {}};
};

TEST_F(Jump, SamplesNameWhoAllocatedMoreThanUsualWhoeverSetOffTheCollections) {
  render(0, kSpikeAt, 50, true);
  allocate(kSpikeAt * kSecond, "Import", 900);
  render(kSpikeAt, kEnd, 950, true);
  EXPECT_THAT(suspects(), ElementsAre("Import 900"));
}

TEST_F(Jump, WithoutSamplesTheCollectionsThatSawTheRiseNameIt) {
  render(0, kSpikeAt, 50, false);
  for (int step = 0; step < 3; ++step) collect((kSpikeAt + step) * kSecond, "Import", 350 + 300 * step);
  render(kSpikeAt + 3, kEnd, 50, false);
  EXPECT_THAT(suspects(), ElementsAre("Import 900"));
}

TEST_F(Jump, ALargeObjectCountsForTheCollectionBeforeItShows) {
  render(0, kSpikeAt, 50, false);
  collect(kSpikeAt * kSecond, "Import", 50, GcReason::large_allocation);
  render(kSpikeAt + 1, kEnd, 950, false);
  EXPECT_THAT(suspects(), ElementsAre("Import 900"));
}

TEST_F(Jump, ALogsNewerFileMayComeFirst) {
  render(12'000, kEnd, 950, false);
  render(0, kSpikeAt, 50, false);
  collect(kSpikeAt * kSecond, "Import", 950);
  render(kSpikeAt + 1, 12'000, 950, false);
  EXPECT_THAT(suspects(), ElementsAre("Import 900"));
}

TEST_F(Jump, ABatchIsNamedThoughOnlyOneOfItsRunsShowsAsAJump) {
  render(0, kSpikeAt, 50, true);
  allocate(kSpikeAt * kSecond, "Import", 900);
  render(kSpikeAt, 12'000, 950, true);
  allocate(12'000 * kSecond, "Import", 900);
  render(12'000, kEnd, 950, true);
  EXPECT_THAT(suspects(), ElementsAre("Import 887"));  // Less its mean over as long a time.
}

TEST_F(Jump, TheUsualCodeIsNotNamedForBeingThere) {
  render(0, kSpikeAt, 50, true);
  render(kSpikeAt, kEnd, 950, true);
  EXPECT_THAT(suspects(), IsEmpty());
}

}  // namespace
}  // namespace longpole
