#include "formats/watch_log/reader.h"

#include <gmock/gmock.h>

#include "output/json/watch_json.h"
#include "recording/process_json.h"
#include "runtimes/dotnet/traits.h"
#include "support/dotnet_script.h"
#include "support/files.h"
#include "support/run_longpole.h"

namespace longpole {
namespace {

using testing::Contains;
using testing::ElementsAre;

// A watch that began at 03:00 and saw a collection every minute: of App.Spike from 03:10 to 03:13.
std::string watch_log(int first_minute, int last_minute) {
  StackTable stacks;
  const auto stack_of = [&](std::string_view name) {
    const StackId caller = stacks.intern({StackId::none, stacks.intern_function(name, "", Owner::user)});
    return stacks.intern(
        {caller, stacks.intern_function("System.String.Concat", "", Owner::standard_library)});
  };
  std::string log;
  WatchJson lines(stacks, process_evidence_json, [&](const std::string& line) { log += line; });
  lines.begin(dotnet::kTraits, parse_rfc3339("2026-01-31T03:00:00Z"));
  for (int minute = first_minute; minute <= last_minute; ++minute) {
    const Nanos time = kSecond * 60 * minute + 123;
    const StackId stack = stack_of(minute >= 10 && minute <= 13 ? "App.Spike" : "App.Usual");
    lines.on_collection(
        {.time = time, .reason = GcReason::small_allocation, .heap_bytes = 1000, .stack = stack});
    lines.on_allocation({time, stack, stacks.intern_text("System.String"), 500});
    lines.flush();
  }
  return log;
}

TEST(WatchLog, ChunkSizeChangesNothing) {
  const std::string log = watch_log(1, 5);
  for (const std::size_t size : {std::size_t{1}, std::size_t{77}, log.size()}) {
    std::uint64_t bytes = 0;
    watch_log::Reader reader([&](const watch_log::Line& line) { bytes += line.bytes + line.heap_bytes; });
    for (std::size_t at = 0; at < log.size(); at += size) reader.feed(as_bytes(log.substr(at, size)));
    reader.finish();
    EXPECT_EQ(bytes, 7500);
    EXPECT_EQ(reader.bad_lines(), 0);
  }
}

TEST(WatchLog, RotatedFilesArePooledInAnyOrderAndAWindowPicksFromThem) {
  const TempFolder folder;
  const std::string newer = folder.add("gc.log", watch_log(12, 30));
  folder.add("gc.log.1", watch_log(1, 11));
  const auto all = parse_json(run_longpole({"memory", "--json", folder.path()}).out);
  EXPECT_THAT(rows_of(all["gc_triggers"], "count"), ElementsAre("App.Usual=26", "App.Spike=4"));
  EXPECT_STREQ(all["allocations"][0]["types"][0].GetString(), "System.String");

  const auto window = parse_json(run_longpole({"memory", "--json", newer, newer + ".1", "--since",
                                               "2026-01-31T04:10:30+01:00", "--until", "14m30s"})
                                     .out);
  EXPECT_THAT(rows_of(window["allocations"], "bytes"), ElementsAre("App.Spike=1500", "App.Usual=500"));
}

TEST(WatchLog, BadLinesCostNoOther) {
  const TempFolder folder;
  const std::string cut = watch_log(9, 9).substr(0, 150);
  const std::string deep(100'000, '[');
  const std::string log =
      watch_log(1, 3) + cut + "\n" + deep + "\n{\"type\":\"gc\",\"stack\":7}\n" + watch_log(4, 5) + cut;
  const auto answer = parse_json(run_longpole({"memory", "--json", folder.add("gc.log", log)}).out);
  EXPECT_EQ(answer["collections"].GetInt(), 5);
  EXPECT_THAT(warning_codes(answer), Contains("bad_log_lines"));
}

}  // namespace
}  // namespace longpole
