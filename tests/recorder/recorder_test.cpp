#include <gmock/gmock.h>

#include <future>

#include "base/error.h"
#include "recorder/config.h"
#include "recorder/downstream_targets.h"
#include "recorder/snapshots/snapshot_store.h"
#include "recorder/snapshots/snapshot_writer.h"
#include "recorder/triggers/heap_watch.h"
#include "recorder/triggers/latency_watch.h"
#include "recorder/triggers/trigger_gate.h"
#include "runtimes/go/live/capture_windows.h"
#include "runtimes/go/live/generation_cutter.h"
#include "runtimes/go/traits.h"
#include "support/files.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string mistake_in(std::string_view config) {
  try {
    parse_config(config, "my.toml");
  } catch (const UsageError& error) {
    return error.what();
  }
  return "none";
}

TEST(Config, GivesTargetsTheDefaultsAndTheirOwnRules) {
  const RecorderSettings settings = parse_config(
      "\xef\xbb\xbfout = 'kept'\r\nslower_than = '500ms'\r\n\r\n[[target]]\r\nurl = 'a:1'\r\nheader = ['A: "
      "1', 'B: 2']\r\n"
      "endpoints = { 'GET /a=b' = '2s', 'GET /feed' = 'never' }\r\n[[target]]\r\npid = 7\r\nslower-than = "
      "'1s'\r\ngc_rate_over = '30/m'",
      "");
  EXPECT_EQ(settings.out, "kept");
  ASSERT_EQ(settings.targets.size(), 2);
  EXPECT_EQ(settings.targets[0].rules.slower_than, 500 * kMillisecond);
  EXPECT_EQ(settings.targets[0].http.headers.size(), 2);
  EXPECT_THAT(settings.targets[0].rules.slower_than_at,
              ElementsAre(std::pair("GET /a=b", 2 * kSecond), std::pair("GET /feed", kForever)));
  EXPECT_EQ(settings.targets[1].target, "7");
  EXPECT_EQ(settings.targets[1].rules.slower_than, kSecond);
  EXPECT_EQ(settings.targets[1].rules.gc_rate_over.value().per, 60 * kSecond);
}

TEST(Config, OfTheExampleIsValid) {
  EXPECT_EQ(parse_config(read_file(LONGPOLE_ROOT "/examples/longpole.toml"), "").targets.size(), 2);
}

TEST(Config, NamesTheLineAndKeyOfAMistake) {
  const std::string target = "[[target]]\nurl = 'a:1'\n";
  EXPECT_THAT(mistake_in(target + "slower_then = '1s'"),
              HasSubstr("my.toml, line 3: unknown key slower_then"));
  EXPECT_THAT(mistake_in("\nport = 'x'\n" + target), HasSubstr("line 2: unknown key port"));
  EXPECT_THAT(mistake_in(target + "keep = '10'"), HasSubstr("line 3: keep cannot be 10"));
  EXPECT_THAT(mistake_in(target + "keep = 10"), HasSubstr("line 3: keep must be a string"));
  EXPECT_THAT(mistake_in(target + "keep = 10s"), HasSubstr("line 3: keep"));
  EXPECT_THAT(mistake_in(target + "pid = 3"), AllOf(HasSubstr("line"), HasSubstr("second address")));
  EXPECT_THAT(mistake_in(target + target), HasSubstr("line 3: name"));
  EXPECT_THAT(mistake_in("[[target]]\nkeep = '1s'"), HasSubstr("line 1: this [[target]] has no url"));
  EXPECT_THAT(mistake_in(""), HasSubstr("no [[target]]"));
  EXPECT_THAT(mistake_in(target + "header = 'secret'"),
              AllOf(HasSubstr("line 3: header"), testing::Not(HasSubstr("secret"))));
}

TEST(Config, NamesATargetsCalleesWhichKeepALittleMoreThanItDoes) {
  const std::string config =
      "[[target]]\nname = 'front'\nurl = 'a:1'\nkeep = '20s'\ndownstream = ['b:1']\n"
      "[[target]]\nurl = 'b:1'\ndownstream = 'tax'\n"
      "[[target]]\nname = 'tax'\npid = 7\nkeep = '3s'\ndownstream = ['front']\n"
      "[[target]]\nurl = 'other:1'\n";
  const std::vector<TargetSettings> targets = parse_config(config, "").targets;
  EXPECT_THAT(downstream_targets(targets, 0), ElementsAre(1, 2));
  EXPECT_EQ(keep_of(targets, 1), 25 * kSecond);
  EXPECT_EQ(keep_of(targets, 2), 3 * kSecond);
  EXPECT_EQ(keep_of(targets, 3), 10 * kSecond);
  EXPECT_THAT(mistake_in(config + "downstream = ['taxes']"),
              HasSubstr("line 16: downstream: no target is named taxes"));
}

std::shared_ptr<Piece> add_second(Ring& ring, Nanos second, std::size_t size) {
  auto piece = ring.new_piece();
  if (!ring.fill(*piece, as_bytes(std::string(size, 'x')))) return nullptr;
  piece->from = second * kSecond;
  piece->until = piece->from + kSecond;
  ring.add(piece);
  ring.age();
  return piece;
}

TEST(Ring, IsBoundedByAgeAndByBytesThatASnapshotStillHolds) {
  Ring ring(3 * kSecond, 100);
  for (Nanos second = 0; second < 9; ++second) add_second(ring, second, 10);
  EXPECT_EQ(ring.pieces().front()->from, 6 * kSecond);
  Pieces waiting_for_disk = ring.pieces();
  EXPECT_NE(add_second(ring, 9, 80), nullptr);
  EXPECT_EQ(ring.pieces().size(), 3);
  EXPECT_EQ(add_second(ring, 10, 99), nullptr);
  waiting_for_disk.clear();
  for (Nanos second = 10; second < 13; ++second) add_second(ring, second, 40);
  EXPECT_EQ(ring.pieces().size(), 2);
}

class Cutting : public testing::Test {
 protected:
  static std::string trace_with(int busy_second) {
    std::string script;
    for (int second = 1; second <= 5; ++second) {
      const auto at = [second](int offset) { return std::to_string(second * 1000 + offset) + " 1 "; };
      script += (second > 1 ? "generation\n" : "") + at(0) + "begin " + std::to_string(second) + " s" +
                std::to_string(second) + "\n";
      for (int logs = 0; second == busy_second && logs < 500; ++logs) script += at(0) + "log 0 a b\n";
      script += at(second * 100) + "end " + std::to_string(second) + "\n";
    }
    return encode_text_trace(script);
  }

  std::vector<std::string> kept(std::string_view trace, Ring ring, std::size_t chunk_size) {
    go::GenerationCutter cutter({kNeverStop, ring, &latency, nullptr, warnings});
    for (std::size_t at = 0; at < trace.size(); at += chunk_size)
      cutter.feed(as_bytes(trace.substr(at, chunk_size)));
    ring.age();
    std::string snapshot(as_text(cutter.header()));
    for (const auto& piece : ring.pieces()) {
      for (const auto& block : piece->blocks()) snapshot += as_text(block);
    }
    const Traced traced(snapshot);
    EXPECT_THAT(traced.warnings.entries(), testing::IsEmpty());
    return traced.listed();
  }

  TriggerRules rules{.slower_than = 350 * kMillisecond,
                     .slower_than_at = {{"s5", kForever}, {"s1", kMillisecond}}};
  LatencyWatch latency{rules};
  Warnings warnings;
};

TEST_F(Cutting, KeepsWholeGenerationsWhateverTheChunkSize) {
  for (const std::size_t chunk_size : {1, 7, 100, 1 << 20}) {
    EXPECT_THAT(kept(trace_with(0), Ring(2 * kSecond, 1 << 20), chunk_size), ElementsAre("s4 400", "s5 500"));
    const LatencyWatch::Findings found = latency.take_findings();
    EXPECT_EQ(found.count, 2);
    EXPECT_THAT(found.worst.value().reason, HasSubstr("s4 took 400 ms"));
  }
}

TEST_F(Cutting, NeverJoinsTheTwoSidesOfAGenerationTooLargeToKeep) {
  for (const std::uint64_t room : {3000, 6000}) {
    EXPECT_THAT(kept(trace_with(3), Ring(kForever, room), 64), ElementsAre("s4 400", "s5 500"));
    EXPECT_TRUE(warnings.has(Warning::ring_too_small));
  }
}

TEST(LatencyWatch, ReportsARequestThatHangsOnceAndOnlyAfterAGrace) {
  const TriggerRules rules{.slower_than = kSecond};
  LatencyWatch watch(rules);
  watch.name_endpoint({}, "GET /");
  const auto found_at = [&](Nanos second) {
    watch.note_overdue({{}, {7}, 0, second * kSecond});
    return watch.take_findings().count;
  };
  EXPECT_THAT((std::array{found_at(1), found_at(2), found_at(3), found_at(4)}), ElementsAre(0, 0, 1, 0));
  watch.offer({{}, {7}, 0, 9 * kSecond});
  EXPECT_EQ(watch.take_findings().count, 0);
}

TEST(HeapWatch, FiresAsAnEpisodeBeginsAndNotAllThroughIt) {
  const TriggerRules rules{.heap_over = 100, .gc_rate_over = {{2, kSecond}}, .cooldown = 10 * kSecond};
  HeapWatch watch(rules);
  const auto fired = [&](Nanos millisecond, std::uint64_t bytes) {
    watch.on_collection({.time = millisecond * kMillisecond, .heap_bytes = bytes});
    std::string kinds;
    for (const Trigger& trigger : watch.take_triggers()) kinds += name_of(trigger.kind);
    return kinds;
  };
  EXPECT_THAT((std::array{fired(0, 99), fired(1000, 120), fired(2000, 60), fired(3000, 130), fired(4000, 400),
                          fired(15'000, 60), fired(16'000, 101)}),
              ElementsAre("", "heap", "", "", "heap", "", "heap"));
  EXPECT_THAT((std::array{fired(16'100, 1), fired(16'200, 1), fired(16'300, 1)}),
              ElementsAre("", "gc_rate", ""));
}

TEST(TriggerGate, CountsAStormButNeverHoldsBackASignalOrAnotherKind) {
  TriggerGate gate(30 * kSecond);
  gate.offer({TriggerKind::latency}, 5, 0);
  EXPECT_EQ(gate.take_due().value().folded, 4);
  gate.offer({TriggerKind::latency}, 7, kSecond);
  EXPECT_FALSE(gate.due().has_value());
  for (const TriggerKind kind : {TriggerKind::signal, TriggerKind::signal, TriggerKind::heap}) {
    gate.offer({kind}, 1, kSecond);
    EXPECT_TRUE(gate.take_due().has_value());
  }
  EXPECT_EQ(gate.take_suppressed(2 * kSecond), 0);
  EXPECT_EQ(gate.take_suppressed(31 * kSecond), 7);
}

TEST(CaptureWindows, ShortenAfterTwoLikeCutsButNotAfterAccidents) {
  go::CaptureWindows windows(600 * kSecond);
  for (const Nanos seconds : {3, 500, 60}) windows.on_cut(seconds * kSecond);
  EXPECT_EQ(windows.length(), 600 * kSecond);
  windows.on_cut(61 * kSecond);
  EXPECT_EQ(windows.length(), 54 * kSecond);
}

TEST(SnapshotWriter, NeverMakesATargetWaitForAStalledDiskAndShowsNothingHalfWritten) {
  const TempFolder folder;
  const SnapshotStore store(folder.path(), 1 << 20);
  RecorderLog log;
  Ring ring(kSecond, 100);
  std::promise<void> has_stalled;
  std::promise<void> disk;
  const Snapshot healthy{"t",
                         {},
                         {.runtime = &go::kTraits,
                          .pieces = {add_second(ring, 0, 1)},
                          .compose = [](const Pieces&, const ByteOutput& output) {
                            output(as_bytes(encode_text_trace("0 1 begin 1 a\n1 1 end 1")));
                          }}};
  Snapshot stalling = healthy;
  stalling.ring.compose = [&](const Pieces& pieces, const ByteOutput& output) {
    healthy.ring.compose(pieces, output);
    has_stalled.set_value();
    disk.get_future().wait();
  };
  {
    TargetStatus target("t");
    SnapshotPruner pruner(store, log);
    SnapshotWriter writer(store, pruner, log);
    writer.submit(target, stalling);
    has_stalled.get_future().wait();
    for (int more = 0; more < 3; ++more) writer.submit(target, healthy);
    EXPECT_TRUE(log.take({}).at(0).warnings.has(Warning::snapshot_failed));
    for (const auto& file : fs::directory_iterator(folder.path()))
      EXPECT_EQ(file.path().extension(), ".partial");
    disk.set_value();
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 6);
}

}  // namespace
}  // namespace longpole
