#include "runtimes/go/order/capture_joiner.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "recorder/triggers/latency_watch.h"
#include "runtimes/go/memory/collection_finder.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Each script is one generation, and a capture of its own.
std::string joined(const std::vector<std::string>& scripts) {
  const std::string serve = "net/http.(*conn).serve ";
  std::string trace;
  go::CaptureJoiner joiner([&](Bytes bytes) { trace += as_text(bytes); });
  std::string earlier;
  for (const std::string& script : scripts) {
    std::string capture = encode_text_trace(std::string(earlier).append(fmt::format(
        fmt::runtime(script), fmt::arg("read", serve + "net/http.(*conn).readRequest net.(*conn).Read"),
        fmt::arg("dispatch", serve + "net/http.(*connReader).startBackgroundRead"),
        fmt::arg("handle", serve + "net/http.serverHandler.ServeHTTP main.cart"),
        fmt::arg("finish", serve + "net/http.(*response).finishRequest syscall.Write"))));
    // Empty generations were put first, so that this one has the next number.
    if (!earlier.empty()) {
      const std::size_t skipped = encode_text_trace(earlier.substr(earlier.find('\n') + 1)).size();
      capture.erase(go_trace::kHeaderSize, skipped - go_trace::kHeaderSize);
    }
    joiner.feed(as_bytes(capture));
    joiner.end_capture();
    earlier += "generation\n";
  }
  EXPECT_EQ(joiner.failure(), "");
  return trace;
}

constexpr const char* kRequestBegins = R"(
     0 1 block network @ {read}
    10 0 wake 1
    10 1 syscall @ {read}
    10 1 return
    10 1 go 3 net/http.(*connReader).backgroundRead @ {dispatch}
    10 3 block network
    10 1 block sleep @ {handle} main.audit time.Sleep
  1000 2 log 0 a b)";

TEST(JoinedCaptures, FollowARequestAcrossTheGapWithItsCause) {
  const Traced traced(joined({kRequestBegins, R"(
    1005 1 parked
    1510 0 wake 1
    1510 1 syscall @ {finish}
    1511 3 parked)"}));
  EXPECT_THAT(traced.listed(), ElementsAre(testing::EndsWith(" 1500")));
  EXPECT_THAT(traced.path(), ElementsAre("sleep main.audit 1500"));
  EXPECT_THAT(traced.warnings.entries(), IsEmpty());
}

TEST(JoinedCaptures, NeverTakeARequestThatEndedInTheGapForOneThatHangs) {
  const TriggerRules rules{.slower_than = 2 * kSecond};
  const auto slow_ones = [&](const std::string& first, const std::string& second) {
    LatencyWatch watch(rules);
    StackTable stacks;
    RequestCatalog catalog;
    Warnings warnings;
    feed_go_trace(joined({first, second + "\n9000 2 log 0 a b"}),
                  go::trace_requests({}, stacks, watch, catalog, warnings), warnings);
    return watch.take_findings().count;
  };
  EXPECT_EQ(slow_ones(kRequestBegins, "1005 1 parked"), 0);
  EXPECT_EQ(slow_ones(kRequestBegins, "1005 1 parked\n8000 0 wake 1\n8000 1 syscall @ {read}"), 0);
  // The connection's next request waits in the same place.
  EXPECT_EQ(slow_ones(kRequestBegins,
                      "1005 1 parked @ {handle} main.audit time.Sleep\n1005 4 parked\n2900 0 wake 1\n2900 1 "
                      "syscall @ {finish}"),
            0);
  EXPECT_EQ(slow_ones(kRequestBegins, "1005 1 parked\n1005 3 parked"), 1);
  const std::string task_begins = "0 1 begin 1 job\n1000 2 log 0 a b";
  EXPECT_EQ(slow_ones(task_begins, "1005 1 log 0 a b"), 0);
  EXPECT_EQ(slow_ones(task_begins, "1005 1 log 0 a b\n8000 1 end 1"), 1);
}

TEST(JoinedCaptures, CountAllocationAcrossTheGap) {
  struct : MemorySink {
    void begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> /*start*/) override {}
    void on_collection(const Collection& collection) override { all.push_back(collection); }
    std::vector<Collection> all;
  } found;
  StackTable stacks;
  Warnings warnings;
  feed_go_trace(joined({"1 1 collect\n2 1 heap 100\n2 1 collected\n2 1 start-world\n3 1 heap 400",
                        "5 1 heap 500\n6 1 collect\n7 1 heap 100\n7 1 collected\n7 1 start-world"}),
                go::find_collections(stacks, found, std::nullopt, warnings), warnings);
  ASSERT_EQ(found.all.size(), 2);
  EXPECT_EQ(found.all[1].allocated_bytes, 400);
}

// Without its label, a bridge is replayed and checked like any other generation, as Go's reader does.
TEST(JoinedCaptures, ObeyTheSchedulersRulesFromEveryStateToEveryOther) {
  const std::vector<std::string> ends{"log 0 a b", "block sleep", "preempt", "syscall", "exit", "collect"};
  const std::vector<std::string> starts{"parked", "collect", "block sleep"};
  for (const std::string& end : ends) {
    for (const std::string& start : starts) {
      std::string trace = joined({"1 1 " + end, "2 1 " + start + "\n2 3 syscall", "3 1 collect"});
      for (std::size_t at = 0; (at = trace.find(go::kBridgeLabel, at)) != std::string::npos;) trace[at] = 'L';
      EXPECT_THAT(Traced(trace).warnings.entries(), IsEmpty()) << end << ", then " << start;
    }
  }
}

}  // namespace
}  // namespace longpole
