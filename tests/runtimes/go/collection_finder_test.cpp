#include "runtimes/go/memory/collection_finder.h"

#include <gtest/gtest.h>

#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

struct GoCollectionsIn final : MemorySink {
  explicit GoCollectionsIn(std::string_view script) {
    Warnings warnings;
    feed_go_trace(encode_text_trace(script), go::find_collections(stacks, *this, std::nullopt, warnings),
                  warnings);
  }
  void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> /*start*/) override {}
  void on_collection(const Collection& collection) override { all.push_back(collection); }

  StackTable stacks;
  std::vector<Collection> all;
};

TEST(GoCollections, HaveTheirTriggerBothPausesAndTheMarkedHeap) {
  const GoCollectionsIn found(R"(
     0 1 heap 1000
     1 1 heap 4000
     1 1 collect @ main.decode runtime.mallocgc
     1 1 stop-world GC_sweep_termination
     2 1 start-world
     3 2 stop-world read_mem_stats
     8 2 start-world
     9 1 heap 4500
    generation
    10 2 stop-world GC_mark_termination
    11 2 heap 1200
    11 2 collected
    12 2 start-world
    13 1 heap 1300)");
  ASSERT_EQ(found.all.size(), 1);
  const Collection& collection = found.all[0];
  EXPECT_EQ(found.stacks.name(found.stacks.best_owned_frame(collection.stack)), "main.decode");
  EXPECT_EQ(collection.reason, GcReason::allocation);
  EXPECT_EQ(collection.heap_bytes, 1200);
  EXPECT_EQ(collection.allocated_bytes, 3500);
  EXPECT_EQ((collection.pause + kMicrosecond) / kMillisecond, 3);
}

TEST(GoCollections, AreThoseThatBeginInTheTraceAndKeepTheirReasonsApart) {
  const GoCollectionsIn found(R"(
    0 1 heap 700
    0 1 collected
    1 1 collect @ main.tidy runtime.GC
    2 1 collected
    3 1 heap 9000
    3 2 collect @ runtime.forcegchelper)");
  ASSERT_EQ(found.all.size(), 2);
  EXPECT_EQ(found.all[0].reason, GcReason::induced);
  EXPECT_EQ(found.all[1].reason, GcReason::periodic);
  EXPECT_EQ(found.all[1].heap_bytes, 700);
}

}  // namespace
}  // namespace longpole
