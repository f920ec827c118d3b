#include <gmock/gmock.h>

#include <array>
#include <random>

#include "base/text.h"
#include "formats/pprof/reader.h"
#include "formats/pprof/writer.h"
#include "recording/profiles/heap_profiles.h"
#include "runtimes/go/live/heap_profile_window.h"
#include "runtimes/registry.h"
#include "support/corpus.h"
#include "support/run_longpole.h"
#include "support/text_trace.h"

namespace longpole {
namespace {

using testing::HasSubstr;

constexpr std::int64_t kMiB = 1 << 20;

struct Site {
  std::string_view function;
  std::int64_t allocated_mib = 0;
  std::int64_t in_use_mib = 0;
};

std::string heap_pprof(std::int64_t second, const std::vector<Site>& sites, Nanos duration = 0) {
  pprof::Writer writer({{{"alloc_space", "bytes"}, {"inuse_space", "bytes"}},
                        "",
                        {"space", "bytes"},
                        kMiB / 2,
                        second * kSecond,
                        duration});
  for (const Site& site : sites) {
    const std::array<pprof::Writer::Frame, 2> stack{
        {{"bytes.growSlice", "bytes/buffer.go", 9}, {site.function, "main.go", 7}}};
    writer.add_sample(stack, std::array{site.allocated_mib * kMiB, site.in_use_mib * kMiB});
  }
  return writer.finish();
}

checked_json::Document memory_of(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"memory", "--json"});
  return parse_json(run_longpole(arguments).out);
}

TEST(HeapProfiles, OfOneProcessAreComparedInOrderOfTime) {
  const TempFolder folder;
  const std::string early = folder.add(
      "z", heap_pprof(100, {{"main.cache", 900, 900}, {"main.leak", 10, 10}, {"main.churn", 50, 4}}));
  const std::string late = folder.add(
      "a", heap_pprof(110, {{"main.cache", 900, 900}, {"main.leak", 40, 40}, {"main.churn", 950, 1}}));

  const auto leaks = memory_of({late, early, "--leaks"});
  EXPECT_STREQ(leaks["allocations"][0]["function"].GetString(), "main.churn");
  EXPECT_EQ(leaks["allocated_bytes"].GetInt64(), 930 * kMiB);
  ASSERT_EQ(leaks["retained"].Size(), 1);
  EXPECT_STREQ(leaks["retained"][0]["function"].GetString(), "main.leak");
  EXPECT_EQ(leaks["retained"][0]["bytes"].GetInt64(), 30 * kMiB);
  EXPECT_EQ(leaks["retained"][0]["samples"].GetInt64(), 60);
  EXPECT_STREQ(leaks["in_use"][0]["function"].GetString(), "main.cache");
  EXPECT_DOUBLE_EQ(leaks["heap_growth_bytes_per_s"].GetDouble(), 2.7 * kMiB);

  const auto alone = memory_of({late, "--leaks"});
  EXPECT_STREQ(alone["retained"][0]["function"].GetString(), "main.cache");
  EXPECT_STREQ(alone["warnings"][0]["code"].GetString(), "leaks_not_recorded");

  const std::string restarted = folder.add("r", heap_pprof(120, {{"main.churn", 9000, 1}}));
  EXPECT_THAT(run_longpole({"memory", late, restarted}).err, HasSubstr("restarted"));
}

TEST(HeapProfiles, ThatGoAlreadySubtractedAreGrowthNotUse) {
  const TempFolder folder;
  const auto answer = memory_of(
      {folder.add("delta", heap_pprof(1, {{"main.leak", 30, 30}, {"main.churn", 900, -3}}, kSecond))});
  EXPECT_TRUE(answer["retained_is_growth"].GetBool());
  EXPECT_EQ(answer["retained"].Size(), 1);
  EXPECT_EQ(answer["in_use"].Size(), 0);
}

TEST(HeapProfiles, ThatAreCutOrDamagedAreRefusedWithoutACrash) {
  const TempFolder folder;
  const std::string whole = heap_pprof(1, {{"main.a", 9, 1}, {"main.b", 9, 1}});
  const Outcome cut = run_longpole({"memory", folder.add("cut", whole.substr(0, whole.size() - 3))});
  EXPECT_EQ(cut.exit_code, 1);
  EXPECT_THAT(cut.err, HasSubstr("cut short"));

  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      StackTable stacks;
      const pprof::Profile profile = pprof::read_profile(as_bytes(damaged));
      heap_profile_from("damaged", profile, runtime_of(profile), stacks);
    } catch (const pprof::Damage&) {
      ++refused;
    } catch (const Error&) {
      // It is still a profile, but no longer one of the heap.
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(PooledMemory, OfARecordersFolderCountsACollectionInTwoSnapshotsOnce) {
  const TempFolder folder;
  const std::string both = "4 1 heap 900\n5 1 collect @ main.b\n7 1 collected\n7 1 start-world\n";
  folder.add("a.trace", encode_text_trace(
                            "1 1 heap 500\n1 1 collect @ main.a\n2 1 collected\n2 1 start-world\n" + both));
  folder.add("a.json", R"({"schema_version":1,"type":"summary"})");
  folder.add("b.trace", encode_text_trace(both + "9 1 collect @ main.c\n13 1 collected"));
  EXPECT_EQ(memory_of({folder.path()})["collections"].GetInt(), 3);
}

TEST(HeapProfileWindow, LeavesOutWhatMayBeFromBeforeWeAttached) {
  const auto reading = [](std::int64_t allocated) {
    return go::HeapProfileWindow::Reading{{.sites = {{{}, {.allocated_bytes = allocated}}}}, allocated};
  };
  go::HeapProfileWindow window(reading(1), false);
  EXPECT_FALSE(window.add(reading(1)));
  for (std::int64_t step = 2; step <= 6; ++step) {
    EXPECT_TRUE(window.add(reading(step)));
    EXPECT_EQ(window.is_fresh(), step >= 4);
    EXPECT_EQ(window.start().time, std::min<std::int64_t>(step - 1, 3));
  }
}

using PprofCorpus = CorpusTest;

TEST_F(PprofCorpus, InfoEqualsTheReference) {
  const int files = for_each_file("pprof", [](const std::string& path, const JsonValue& figures) {
    const auto info = parse_json(run_longpole({"info", "--json", path}).out);
    for (const char* field :
         {"format", "version", "duration_ns", "sample_types", "totals", "default_sample_type", "period",
          "samples", "labelled_samples", "locations", "functions", "mappings"}) {
      EXPECT_TRUE(info[field] == figures[field]) << field;
    }
  });
  EXPECT_GE(files, 14);
}

TEST_F(PprofCorpus, MemoryAccountsForEveryByteOfAHeapProfileAndRefusesOtherKinds) {
  for_each_file("pprof", [](const std::string& path, const JsonValue& figures) {
    if (contains(figures["default_sample_type"].GetString(), "goroutine")) {
      std::int64_t listed = 0;
      const auto answer = memory_of({path});
      for (const auto& row : answer["goroutines"].GetArray()) listed += row["count"].GetInt64();
      EXPECT_EQ(listed, figures["totals"][0].GetInt64() - 1);  // One only writes the profile.
      return;
    }
    if (figures["sample_types"].Size() != 4) {
      EXPECT_THAT(run_longpole({"memory", path}).err, HasSubstr(figures["default_sample_type"].GetString()));
      return;
    }
    const auto answer = memory_of({path});
    EXPECT_EQ(answer["allocated_bytes"].GetInt64(), figures["totals"][1].GetInt64());
    EXPECT_EQ(answer["in_use_bytes"].GetInt64(), figures["totals"][3].GetInt64());
  });
}

TEST_F(PprofCorpus, MemoryFindsEveryCollectionOfAGoTrace) {
  for_each_file("go-trace", [](const std::string& path, const JsonValue& figures) {
    if (figures["version"].GetString() < std::string("1.22")) return;
    EXPECT_EQ(memory_of({path})["collections"].GetInt(), figures["gc_cycles"].GetInt());
  });
}

}  // namespace
}  // namespace longpole
