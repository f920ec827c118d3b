// Profiles in all the forms that pprof reads, from Go and from other profilers.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <protozero/pbf_builder.hpp>
#include <sstream>

#include "formats/pprof/fields.h"
#include "formats/pprof/reader.h"
#include "formats/pprof/writer.h"
#include "support/corpus.h"
#include "support/dotnet_script.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Header = pprof::Writer::Header;

constexpr std::int64_t kMB = 1'000'000;
constexpr std::int64_t kRate = 512 << 10;

struct MadeSample {
  std::string stack;  // Outermost first, with spaces between its frames, each FUNCTION or FUNCTION@FILE.
  std::vector<std::int64_t> values;
  std::int64_t object_size = 0;
};

std::string made_pprof(const Header& header, const std::vector<MadeSample>& samples) {
  pprof::Writer writer(header);
  for (const MadeSample& sample : samples) {
    std::vector<std::string> words;
    std::istringstream stack(sample.stack);
    for (std::string word; stack >> word;) words.insert(words.begin(), word);
    std::vector<pprof::Writer::Frame> frames;
    for (const std::string_view word : words) {
      const std::size_t at = word.find('@');
      frames.push_back({word.substr(0, at), at == std::string_view::npos ? "" : word.substr(at + 1)});
    }
    const pprof::Writer::Label size{"bytes", {}, sample.object_size};
    writer.add_sample(frames, sample.values, {&size, 1});
  }
  return writer.finish();
}

// Its values are the bytes allocated and in use.
std::string made_heap(Nanos time, const std::vector<MadeSample>& samples, Nanos duration = 0) {
  return made_pprof(
      {{{"alloc_space", "bytes"}, {"inuse_space", "bytes"}}, "", {"space", "bytes"}, kRate, time, duration},
      samples);
}

std::string made_count(std::string_view name, Nanos time, std::int64_t count, Nanos duration = 0) {
  return made_pprof({{{name, "count"}}, "", {name, "count"}, 1, time, duration}, {{"main.open", {count}}});
}

std::string made_in_unit(std::string_view type, std::string_view unit, std::int64_t value) {
  return made_pprof({{{type, unit}}}, {{"main.work", {value}}});
}

// The profiles become files of one folder, named in their order.
Outcome run_on(std::vector<std::string> arguments, const std::vector<std::string>& profiles) {
  const TempFolder folder;
  char name = 'a';
  for (const std::string& profile : profiles) arguments.push_back(folder.add({name++}, profile));
  return run_longpole(arguments);
}

checked_json::Document json_on(std::vector<std::string> arguments, const std::vector<std::string>& profiles) {
  arguments.emplace_back("--json");
  const Outcome outcome = run_on(arguments, profiles);
  EXPECT_THAT(outcome.out, Not(IsEmpty())) << outcome.err;
  return parse_json(outcome.out);
}

std::int64_t total_of(const std::vector<std::string>& profiles, const std::string& type = "") {
  std::vector<std::string> arguments{"profile"};
  if (!type.empty()) arguments.insert(arguments.end(), {"--type", type});
  return json_on(arguments, profiles)["total"].GetInt64();
}

TEST(ProfileUnits, AreConvertedBeforeProfilesArePooledComparedOrExported) {
  const std::string fine = made_in_unit("cpu", "nanoseconds", kSecond);
  const std::string coarse = made_in_unit("cpu", "milliseconds", 1000);
  EXPECT_EQ(total_of({fine, coarse}), 2 * kSecond);
  EXPECT_THAT(run_on({"profile"}, {fine, coarse}).out, HasSubstr("cpu, 2.00 s"));
  EXPECT_EQ(run_on({"export", "--format", "folded"}, {coarse, fine}).out, "main.work 2000000000\n");
  EXPECT_STREQ(json_on({"diff"}, {fine, coarse})["verdict"].GetString(), "unchanged");
}

TEST(ProfileUnits, HaveAllOfPprofsSpellings) {
  EXPECT_EQ(total_of({made_in_unit("wall", "ms", 1), made_in_unit("wall", "Seconds", 1),
                      made_in_unit("wall", "us", 1), made_in_unit("wall", "hrs", 1)}),
            3601 * kSecond + kMillisecond + kMicrosecond);
  const std::string heap = made_in_unit("inuse_space", "kilobytes", 3);
  EXPECT_EQ(total_of({heap}), 3072);
  EXPECT_EQ(json_on({"memory"}, {heap})["in_use_bytes"].GetInt(), 3072);
  EXPECT_THAT(run_on({"info"}, {heap}).out, HasSubstr("3.1 kB"));
}

TEST(PooledProfiles, LeaveOutOneThatCannotBeAdded) {
  const auto units = json_on({"profile"}, {made_in_unit("cpu", "ns", 7), made_in_unit("cpu", "cycles", 900)});
  EXPECT_EQ(units["total"].GetInt(), 7);
  EXPECT_THAT(warning_codes(units), ElementsAre("file_skipped"));

  const auto kinds = json_on({"profile"}, {made_heap(kSecond, {{"main.cache", {kMB, kMB}}}),
                                           made_heap(kSecond, {{"main.cache", {0, -kMB}}}, kSecond)});
  EXPECT_EQ(kinds["total"].GetInt(), kMB);
  EXPECT_THAT(warning_codes(kinds), ElementsAre("file_skipped"));
}

TEST(PooledProfiles, CountOnlyTheLatestHeapOfEachProcess) {
  const MadeSample start_up{"main.load", {kMB, 0}};
  const std::string early = made_heap(10 * kSecond, {start_up, {"main.cache", {200 * kMB, 90 * kMB}}});
  const std::string late = made_heap(70 * kSecond, {start_up, {"main.cache", {300 * kMB, 100 * kMB}}});
  const std::string replica =
      made_heap(71 * kSecond, {{"main.parse", {kMB, 0}}, {"main.cache", {400 * kMB, 50 * kMB}}});

  EXPECT_EQ(total_of({early, late}), 100 * kMB);
  EXPECT_EQ(total_of({late, early}), 100 * kMB);
  EXPECT_EQ(total_of({late, late}), 100 * kMB);
  EXPECT_EQ(total_of({early, late}, "alloc_space"), 301 * kMB);
  EXPECT_EQ(total_of({early, replica, late}), 150 * kMB);
  EXPECT_THAT(warning_codes(json_on({"profile"}, {early, late})), ElementsAre("same_process"));
  EXPECT_THAT(warning_codes(json_on({"profile"}, {late, replica})), IsEmpty());
}

TEST(PooledProfiles, OfCountsAreASeriesUnlessTakenTogetherOrKeptApart) {
  for (const char* type : {"goroutine", "example.com/open-files"}) {
    const std::string first = made_count(type, 10 * kSecond, 40);
    const std::string later = made_count(type, 70 * kSecond, 30);
    EXPECT_EQ(total_of({first, later}), 30);

    const auto round = json_on({"profile"}, {first, made_count(type, 10 * kSecond + kMillisecond, 30)});
    EXPECT_EQ(round["total"].GetInt(), 70);
    EXPECT_THAT(warning_codes(round), ElementsAre("files_overlap"));

    const TempFolder one;
    const TempFolder other;
    EXPECT_THAT(run_longpole({"profile", one.add("p", first), other.add("p", later)}).out,
                HasSubstr(", 70\n"));
  }
}

TEST(PooledProfiles, OfChangesAddUp) {
  EXPECT_EQ(total_of({made_heap(10 * kSecond, {{"main.leak", {9 * kMB, 9 * kMB}}}, kSecond),
                      made_heap(20 * kSecond, {{"main.leak", {9 * kMB, -2 * kMB}}}, kSecond)}),
            7 * kMB);
}

using FieldProfiles = CorpusTest;

TEST_F(FieldProfiles, ASteadyHeapsSamplesComingAndGoingAreNoChange) {
  const std::string before = read_file(field_path_of("delta-heap-before.pprof"));
  const std::string after = read_file(field_path_of("delta-heap-after.pprof"));
  for (const auto& pair :
       {std::vector{before, after}, std::vector{after, before}, std::vector{after, after}}) {
    const auto compared = json_on({"diff", "--fail-over", "20%"}, pair);
    EXPECT_STREQ(compared["verdict"].GetString(), "unchanged");
    EXPECT_FALSE(compared["over_limit"].GetBool());
    EXPECT_TRUE(compared["functions"].Empty());
    EXPECT_THAT(run_on({"diff"}, pair).out, Not(HasSubstr("%")));
  }
  EXPECT_TRUE(json_on({"memory"}, {after})["retained"].Empty());
  EXPECT_THAT(run_on({"memory"}, {after}).out,
              HasSubstr("Nothing grew in 120 s, beyond sampling noise (net change -7.0 kB)"));
  EXPECT_THAT(run_on({"profile"}, {after}).out, HasSubstr("changed by -7.0 kB in 120 s, from 4 samples"));
}

TEST(HeapChanges, ShowALeakBesideAShrinkingCacheAndOneHugeObject) {
  const std::string leak = made_heap(
      kSecond,
      {{"main.leak", {30 * kMB, 30 * kMB}}, {"main.cache", {0, -50 * kMB}}, {"main.stray", {kRate, kRate}}},
      10 * kSecond);
  EXPECT_THAT(rows_of(json_on({"memory"}, {leak})["retained"], "bytes"), ElementsAre("main.leak=30000000"));
  EXPECT_THAT(run_on({"memory"}, {leak}).out, HasSubstr("Net change -19.5 MB in 10.0 s"));

  const std::string huge =
      made_heap(kSecond, {{"main.slurp", {300 * kMB, 300 * kMB}, 300 * kMB}}, 10 * kSecond);
  EXPECT_THAT(rows_of(json_on({"memory"}, {huge})["retained"], "samples"), ElementsAre("main.slurp=1"));
  EXPECT_EQ(run_on({"diff", "--fail-over", "20%"}, {made_heap(kSecond, {}, 10 * kSecond), huge}).exit_code,
            3);
}

TEST(HeapChanges, OfACacheThatReplacesItsEntriesAreNoise) {
  const std::string early = made_heap(kSecond, {{"main.cache", {100 * kMB, 95 * kMB}}});
  const auto rows_after = [&](std::int64_t allocated) {
    const std::string late = made_heap(9 * kSecond, {{"main.cache", {allocated, 110 * kMB}}});
    return rows_of(json_on({"memory", "--leaks"}, {early, late})["retained"], "bytes");
  };
  EXPECT_THAT(rows_after(900 * kMB), IsEmpty());
  EXPECT_THAT(rows_after(115 * kMB), ElementsAre("main.cache=15000000"));

  const auto change = [](std::int64_t bytes) {
    return made_heap(kSecond, {{"main.cache", {800 * kMB, bytes}}}, kSecond);
  };
  EXPECT_EQ(run_on({"diff", "--fail-over", "20%"}, {change(-8 * kMB), change(15 * kMB)}).exit_code, 0);
}

TEST(HeapChanges, AreComparedByTheirRates) {
  const auto change = [](std::int64_t bytes, Nanos duration) {
    return made_heap(kSecond, {{"main.leak", {900 * kMB, bytes}}}, duration);
  };
  const auto verdict = [](const std::string& before, const std::string& after) -> std::string {
    return json_on({"diff"}, {before, after})["verdict"].GetString();
  };
  EXPECT_EQ(verdict(change(100 * kMB, kSecond), change(300 * kMB, 3 * kSecond)), "unchanged");
  EXPECT_EQ(verdict(change(100 * kMB, kSecond), change(300 * kMB, kSecond)), "grew");
  EXPECT_EQ(verdict(change(-9000 * kMB, kSecond), change(-9000 * kMB, kSecond)), "unchanged");
}

TEST(HeapChanges, AreNotWhatAContinuousProfilerHasInUse) {
  const auto answer =
      json_on({"memory"}, {made_heap(kSecond, {{"main.cache", {kMB, 900 * kMB}}}, 15 * kSecond)});
  EXPECT_FALSE(answer["retained_is_growth"].GetBool());
  EXPECT_EQ(answer["in_use_bytes"].GetInt64(), 900 * kMB);
}

TEST(CustomProfiles, AreComparedAsLevels) {
  const auto leaked = [](std::int64_t count) { return made_count("goroutineleak", kSecond, count); };
  EXPECT_EQ(run_on({"diff", "--fail-over", "20%"}, {leaked(0), leaked(0)}).exit_code, 0);
  EXPECT_EQ(run_on({"diff", "--fail-over", "20%"}, {leaked(0), leaked(3)}).exit_code, 3);

  const auto files =
      json_on({"diff"}, {made_count("files", kSecond, 100), made_count("files", kSecond, 900)});
  EXPECT_THAT(rows_of(files["functions"], "change"), ElementsAre("main.open=800"));
  EXPECT_THAT(warning_codes(files), IsEmpty());
  EXPECT_THAT(run_on({"profile"}, {made_count("files", kSecond, -4, kSecond)}).out,
              HasSubstr("changed by -4"));
}

std::string with_pruning(std::string profile, const std::string& drop, const std::string& keep = "") {
  const std::size_t next_string = pprof::read_profile(as_bytes(profile)).strings.size();
  protozero::pbf_builder<pprof::ProfileField> fields(profile);
  fields.add_string(pprof::ProfileField::string, drop);
  fields.add_string(pprof::ProfileField::string, keep);
  fields.add_uint64(pprof::ProfileField::drop_frames, next_string);
  fields.add_uint64(pprof::ProfileField::keep_frames, next_string + 1);
  return profile;
}

TEST(DroppedFrames, GiveTheirValuesToTheirCaller) {
  const std::string profile = made_pprof({{{"inuse_space", "bytes"}}}, {{"main load malloc(int) mmap", {1}},
                                                                        {"main load my_malloc", {2}},
                                                                        {"main tc_keep", {4}},
                                                                        {"malloc start tc_new", {8}}});
  const std::string pruned = with_pruning(profile, "malloc|tc_.*", "tc_keep");
  EXPECT_EQ(run_on({"export", "--format", "folded"}, {pruned}).out,
            "main;load 1\nmain;load;my_malloc 2\nmain;tc_keep 4\nmalloc;start 8\n");

  const auto spoilt = json_on({"profile"}, {with_pruning(profile, "malloc[")});
  EXPECT_EQ(spoilt["total"].GetInt(), 15);
  EXPECT_THAT(warning_codes(spoilt), ElementsAre("damaged"));
}

TEST(DroppedFrames, MayBeInlined) {
  // Functions and their locations are numbered from the innermost. A fifth has malloc inlined into load.
  std::string profile = made_pprof({{{"inuse_space", "bytes"}}}, {{"main load malloc mmap", {1}}});
  protozero::pbf_builder<pprof::ProfileField> fields(profile);
  {
    protozero::pbf_builder<pprof::LocationField> location(fields, pprof::ProfileField::location);
    location.add_uint64(pprof::LocationField::id, 5);
    for (const std::uint64_t function : {2, 3}) {
      protozero::pbf_builder<pprof::LineField>(location, pprof::LocationField::line)
          .add_uint64(pprof::LineField::function, function);
    }
  }
  {
    protozero::pbf_builder<pprof::SampleField> sample(fields, pprof::ProfileField::sample);
    for (const std::uint64_t location : {1, 5, 4}) sample.add_uint64(pprof::SampleField::location, location);
    sample.add_int64(pprof::SampleField::value, 2);
  }
  EXPECT_EQ(run_on({"export", "--format", "folded"}, {with_pruning(profile, "malloc")}).out, "main;load 3\n");
}

// The figures are those of go tool pprof -top.
TEST_F(FieldProfiles, AHeapInTextIsReadByEveryCommand) {
  const std::string text = read_file(field_path_of("heap-debug1.txt"));
  EXPECT_EQ(total_of({text}), 12'101'178);
  EXPECT_EQ(total_of({text}, "alloc_space"), 180'990'869);
  EXPECT_STREQ(json_on({"info"}, {text})["version"].GetString(), "text");
  const auto memory = json_on({"memory"}, {text});
  EXPECT_STREQ(memory["allocations"][0]["function"].GetString(), "main.renderPage");
  EXPECT_EQ(memory["allocations"][0]["samples"].GetInt(), 264);
  EXPECT_STREQ(json_on({"diff"}, {text, text})["verdict"].GetString(), "unchanged");
  const TempFolder folder;
  EXPECT_EQ(run_on({"report", "-o", folder.path() / "page.html"}, {text}).exit_code, 0);
  const std::string exported = folder.path() / "heap.pprof";
  run_on({"export", "--format", "pprof", "-o", exported}, {text});
  EXPECT_STREQ(json_on({"info"}, {read_file(exported)})["version"].GetString(), "proto+gzip");
}

std::string heap_text(int objects, int second) {
  return fmt::format(
      "heap profile: {0}: {1} [{0}: {1}] @ heap/2\r\n"
      "{0}: {1} [{0}: {1}] @ 0x11 0x21 0x31\r\n"
      "#\t0x20\tmain.Keep[go.shape.struct {{ a int }}]+0x1f\t\tC:/My Shop/keep.go:12\r\n"
      "#   0x30   main.main+0x2   C:/My Shop/main.go:5\r\n"
      "\r\n# runtime.MemStats\r\n# LastGC = {2}\r\n",
      objects, 1000 * objects, second * kSecond);
}

TEST(HeapText, KeepsOddNamesAndIsOrderedByItsLastCollection) {
  const auto answer = json_on({"memory", "--leaks"}, {heap_text(50, 20), heap_text(10, 10)});
  EXPECT_THAT(rows_of(answer["retained"], "bytes"),
              ElementsAre("main.Keep[go.shape.struct { a int }]=40000"));
  EXPECT_DOUBLE_EQ(answer["heap_growth_bytes_per_s"].GetDouble(), 4000);
  const auto lines = json_on({"profile", "--lines"}, {heap_text(1, 1)});
  EXPECT_STREQ(lines["functions"][0]["file"].GetString(), "C:/My Shop/keep.go");
  EXPECT_EQ(lines["functions"][0]["line"].GetInt(), 12);
}

TEST(HeapText, SaysWhenItIsCutShortOrSpoilt) {
  const std::string start = "heap profile: 2: 16 [2: 17] @ heap/2\n1: 8 [1: 8] @ 0x11\n";
  const auto cut = json_on({"profile"}, {start + "1: 8 ["});
  EXPECT_EQ(cut["total"].GetInt(), 8);
  EXPECT_THAT(warning_codes(cut), ElementsAre("truncated"));
  EXPECT_THAT(run_on({"profile"}, {start + "Killed\n1: 8 [1: 8] @ 0x21\n"}).err,
              HasSubstr("line 3 is neither"));
}

// It lists every type that it has, has a period of one, and gives assemblies as files.
std::string pyroscope_dotnet(std::int64_t samples = 2) {
  const std::string handler =
      "Microsoft.AspNetCore.Routing!Endpoint.Invoke@Microsoft.AspNetCore.Routing "
      "Shop.Web!Cart.Price@Shop ";
  std::vector<MadeSample> rows(
      samples, {handler + "System!Buffer.Memmove@System.Private.CoreLib", {9 * kMillisecond, 0, 0, 0, 0}});
  rows.push_back({handler + "!.Concat@System.Private.CoreLib", {0, 3, 96, 0, 0}});
  return made_pprof({{{"cpu", "nanoseconds"},
                      {"alloc_samples", "count"},
                      {"alloc_size", "bytes"},
                      {"lock_count", "count"},
                      {"lock_time", "nanoseconds"}},
                     "",
                     {"cpu", "nanoseconds"},
                     1},
                    rows);
}

TEST(PyroscopeDotnet, OpensOnATypeWithDataAndBlamesTheUsersCode) {
  const auto answer = json_on({"profile"}, {pyroscope_dotnet()});
  EXPECT_STREQ(answer["type"].GetString(), "cpu");
  EXPECT_EQ(answer["count"].GetInt64(), 0);
  EXPECT_THAT(run_on({"profile"}, {pyroscope_dotnet()}).out,
              HasSubstr("18.0 ms  100.0%  Shop.Web!Cart.Price\n\n"));
  EXPECT_STREQ(json_on({"diff"}, {pyroscope_dotnet(2), pyroscope_dotnet(4)})["verdict"].GetString(),
               "unchanged");
  EXPECT_STREQ(json_on({"diff"}, {pyroscope_dotnet(200), pyroscope_dotnet(400)})["verdict"].GetString(),
               "grew");
}

TEST(PyroscopeDotnet, HasAllocationsUnderOtherNames) {
  const auto answer = json_on({"memory"}, {pyroscope_dotnet()});
  EXPECT_STREQ(answer["runtime"].GetString(), "dotnet");
  EXPECT_THAT(rows_of(answer["allocations"], "bytes"), ElementsAre("Shop.Web!Cart.Price=96"));
  EXPECT_THAT(rows_of(answer["allocations"], "samples"), ElementsAre("Shop.Web!Cart.Price=3"));
  EXPECT_THAT(run_on({"profile", "--type", "allocs"}, {pyroscope_dotnet()}).out,
              HasSubstr("alloc_size, 96 B, from 3 samples"));
}

TEST(ProfileLimits, AreNamedAndNotCalledDamage) {
  std::string stack;
  for (int depth = 0; depth <= 16'384; ++depth) stack += "main.recurse ";
  const Outcome deep = run_on({"profile"}, {made_pprof({{{"cpu", "nanoseconds"}}}, {{stack, {1}}})});
  EXPECT_EQ(deep.exit_code, 1);
  EXPECT_THAT(deep.err, HasSubstr("past longpole's limit of 16,384 frames in a sample"));
  EXPECT_THAT(deep.err, Not(HasSubstr("damaged")));
  EXPECT_THAT(run_on({"profile"}, {made_in_unit("cpu", "hours", 1'000'000'000)}).err, HasSubstr("limit"));
}

TEST(StandardPackages, AreKnownByWhereTheyLieOrElseByName) {
  const auto blamed = [](const std::string& stack) -> std::string {
    return json_on({"memory"}, {made_heap(kSecond, {{stack, {kMB, kMB}}})})["in_use"][0]["function"]
        .GetString();
  };
  const std::string start = "runtime.main@/opt/go/src/runtime/proc.go main.main@/app/main.go ";
  EXPECT_EQ(blamed(start + "future/sub.New@/opt/go/src/future/sub/new.go"), "main.main");
  EXPECT_EQ(blamed(start + "shop.New@/go/src/shop/new.go"), "shop.New");
  EXPECT_EQ(blamed(start + "uuid.New@/app/uuid/new.go"), "uuid.New");
  EXPECT_EQ(blamed("main.main@shop/main.go uuid.New@uuid/uuid.go simd/archsimd.Load@simd/archsimd/load.go"),
            "main.main");
}

}  // namespace
}  // namespace longpole
