#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/byte_writer.h"
#include "base/id.h"
#include "runtimes/go/events/event_lister.h"
#include "runtimes/go/trace_input.h"
#include "runtimes/go/wire/legacy_record.h"
#include "support/corpus.h"
#include "support/run_longpole.h"

namespace longpole::go_legacy {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using enum Type;

// A tick is a microsecond. Goroutine 1 runs on processor 0, and goroutine 2 waits.
class LegacyScript {
 public:
  LegacyScript() {
    out_.append(as_bytes({"go 1.21 trace\0\0\0", 16}));
    batch(0).at(0, GoCreate, {1, 1, 1}).at(0, GoCreate, {2, 1, 1}).at(0, GoWaiting, {2});
    at(0, ProcStart, {7}).at(0, GoStart, {1, 1}).at(0, Gomaxprocs, {2, 1});
  }

  LegacyScript& batch(std::uint64_t processor) {
    now_ = 0;
    return record(Batch, {processor, kStart});
  }
  LegacyScript& at(std::uint64_t time, Type type, std::vector<std::uint64_t> arguments = {}) {
    arguments.insert(arguments.begin(), time - std::exchange(now_, time));
    return record(type, arguments);
  }
  LegacyScript& raw(std::string_view bytes) {
    out_.append(as_bytes(bytes));
    return *this;
  }
  LegacyScript& end() {
    batch(0).record(Frequency, {1'000'000}).record(String, {1}).raw("\6main.f");
    return record(Stack, {1, 1, 0x400000, 1, 0, 9});
  }

  [[nodiscard]] std::string bytes() const { return std::string(as_text(out_.bytes())); }

  // "microseconds type goroutine" for each event after the opening ones.
  std::vector<std::string> events() {
    const TempFolder folder;
    StackTable stacks;
    std::vector<std::string> lines;
    const auto note = [&](const ListedEvent& event) {
      if (event.time < kMicrosecond) return;
      lines.push_back(fmt::format("{} {} {}", event.time / kMicrosecond, event.type,
                                  event.goroutine.value_or(GoroutineId::none)));
    };
    Input input(Input::File{folder.add("trace", bytes())}, {kNeverStop, warnings});
    go::Sequencer sequencer(go::list_events({}, stacks, note, warnings));
    feed_trace(input, sequencer);
    return lines;
  }

  static constexpr std::uint64_t kStart = 1'000'000;
  Warnings warnings;

 private:
  LegacyScript& record(Type type, const std::vector<std::uint64_t>& numbers) {
    ByteWriter body;
    for (const std::uint64_t number : numbers) body.varint(number);
    const std::size_t count = std::min<std::size_t>(numbers.size() - 1, 3);
    out_.fixed<std::uint8_t>(static_cast<std::uint8_t>(index_of(type) | count << 6));
    if (count == 3) out_.varint(body.size());
    out_.append(body.bytes());
    return *this;
  }

  ByteWriter out_;
  std::uint64_t now_ = 0;
};

TEST(LegacyTrace, GivesOnlyABlockedSystemCallALengthAndEndsItWhenItReturned) {
  LegacyScript script;
  script.at(10, GoSysCall, {1}).at(20, GoSysCall, {1}).at(30, GoSysBlock).at(60, HeapAlloc, {5});
  script.at(70, GoSysExit, {1, 2, LegacyScript::kStart + 50}).at(71, GoStartLocal, {1}).end();
  EXPECT_THAT(script.events(), ElementsAre("10 GoSyscallBegin 1", "10 GoSyscallEnd 1", "20 GoSyscallBegin 1",
                                           "50 GoSyscallEndBlocked 1", "60 HeapAlloc 0", "71 GoStart 1"));
  EXPECT_THAT(script.warnings.entries(), testing::IsEmpty());
}

TEST(LegacyTrace, LetsAGoroutinesOwnOrderOverruleTheClocks) {
  LegacyScript script;
  script.at(20, GoUnblock, {2, 2, 1}).batch(1).at(15, GoStart, {2, 3}).at(30, GoEnd).end();
  EXPECT_THAT(script.events(), ElementsAre("20 GoUnblock 1", "20 GoStart 2", "30 GoDestroy 2"));
  EXPECT_THAT(script.warnings.entries(), testing::IsEmpty());
}

TEST(LegacyTrace, MeetsTheGoroutineOfACThreadInASystemCall) {
  LegacyScript script;
  script.at(10, GoCreate, {3, 1, 1}).at(11, GoInSyscall, {3}).at(20, GoSysExit, {3, 2, 0}).end();
  EXPECT_THAT(script.events(), ElementsAre("11 GoStatus 0", "20 GoSyscallEndBlocked 3"));
}

TEST(LegacyTrace, GoesOnAtTheNextBatchAfterDamage) {
  LegacyScript script;
  script.at(10, HeapAlloc, {5})
      .raw("\xff\x41\xff\xff")
      .batch(1)
      .at(5000, GoStart, {2, 9})
      .at(5010, GoEnd)
      .end();
  EXPECT_THAT(script.events(), IsSupersetOf({"10 HeapAlloc 1", "5000 GoStart 2", "5010 GoDestroy 2"}));
  EXPECT_TRUE(script.warnings.has(Warning::damaged));
}

TEST(LegacyTrace, GoesOnAfterEventsThatFitNoOrder) {
  LegacyScript script;
  script.batch(1).at(10, GoStart, {2, 9}).at(20, GoEnd).end();
  EXPECT_THAT(script.events(), Contains("20 GoDestroy 2"));
  EXPECT_TRUE(script.warnings.has(Warning::damaged));
}

TEST(LegacyTrace, NeedsItsEnd) {
  const TempFolder folder;
  const Outcome cut = run_longpole({"info", folder.add("cut", LegacyScript().bytes())});
  EXPECT_EQ(cut.exit_code, 1);
  EXPECT_THAT(cut.err, AllOf(HasSubstr("cut short"), HasSubstr("at its end")));

  LegacyScript short_of_stacks;
  short_of_stacks.at(10, GoBlock, {2}).end().events();
  EXPECT_TRUE(short_of_stacks.warnings.has(Warning::truncated));
}

TEST(LegacyTrace, IsRefusedPastItsLimit) {
  const Outcome outcome =
      run_longpole({"info", "-"}, R"({ printf 'go 1.21 trace\0\0\0'; head -c 600M /dev/zero; } |)");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("512 MiB"));
}

using LegacyCorpus = CorpusTest;

TEST_F(LegacyCorpus, AnswersAsTheSameServiceDoesOnLaterReleases) {
  const std::string file = path_of("go/http-go1.21.trace");
  const auto request = parse_json(run_longpole({"latency", file, "--json", "--request", "slowest"}).out);
  EXPECT_STREQ(request["endpoint"].GetString(), "long");
  EXPECT_NEAR(request["duration_ns"].GetDouble(), 3'000'590'721, 100);
  std::int64_t asleep = 0;
  for (const JsonValue& segment : request["path"].GetArray())
    asleep += segment["kind"] == "sleep" ? segment["duration_ns"].GetInt64() : 0;
  EXPECT_GT(asleep, 2'990'000'000);

  const auto handlers = parse_json(run_longpole({"latency", file, "--json", "--requests", "http"}).out);
  EXPECT_STREQ(handlers["endpoints"][0]["name"].GetString(), "main.work");
  EXPECT_EQ(handlers["endpoints"][0]["requests"].GetInt(), 711);

  const auto memory = parse_json(run_longpole({"memory", file, "--json"}).out);
  std::vector<std::string> triggers;
  for (const JsonValue& row : memory["gc_triggers"].GetArray())
    triggers.emplace_back(row["function"].GetString());
  EXPECT_THAT(triggers, testing::UnorderedElementsAre("main.main.func1", "main.work.func1.1", "os.ReadFile"));
  EXPECT_THAT(run_longpole({"events", file, "--no-stacks"}).out,
              testing::ContainsRegex("UserLog .* message=[^ \"]"));
}

}  // namespace
}  // namespace longpole::go_legacy
