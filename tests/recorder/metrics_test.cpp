#include "recorder/server/metrics.h"

#include <gmock/gmock.h>

#include "output/export/metrics_page.h"
#include "recorder/server/review_schedule.h"
#include "recorder/server/target_review.h"
#include "recorder/triggers/latency_watch.h"
#include "support/files.h"
#include "support/service_run.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Metrics : public testing::Test {
 protected:
  std::string page() {
    TargetStatus* const target = &status_;
    return metrics_text({&target, 1});
  }

  void time_request(const std::string& endpoint, Nanos duration) {
    const auto id = id_at<EndpointId>(endpoints_++);
    watch_.name_endpoint(id, endpoint);
    watch_.offer({id, {}, 0, duration});
  }

  void review(const std::string& trace, std::size_t repeated) {
    review_.read({.compose = [&](const Pieces&, const ByteOutput& output) { output(as_bytes(trace)); },
                  .pieces_are_generations = true},
                 repeated, folder_.path() / "scratch");
  }

  TempFolder folder_;
  TargetStatus status_{"shop"};
  TriggerRules rules_;
  RequestMeter meter_{status_};
  LatencyWatch watch_{rules_, &meter_};
  TargetReview review_{status_, {}};
  std::size_t endpoints_ = 0;
};

TEST_F(Metrics, CountARequestInTheFirstBucketThatHoldsIt) {
  for (const Nanos duration : {5 * kMillisecond, 5 * kMillisecond + 1, 90 * kSecond})
    time_request("a", duration);
  const std::string bucket = R"(longpole_request_duration_seconds_bucket{target="shop",endpoint="a",le=)";
  for (const char* end :
       {"\"0.0025\"} 0\n", "\"0.005\"} 1\n", "\"0.01\"} 2\n", "\"60\"} 2\n", "\"+Inf\"} 3\n"})
    EXPECT_THAT(page(), HasSubstr(bucket + end));
  EXPECT_THAT(page(), HasSubstr(R"(_sum{target="shop",endpoint="a"} 90.01)"));
}

TEST_F(Metrics, KeepNamesAsTextAndFewAndShort) {
  time_request("say \"a\\b\"} 1\nlongpole_fake \xff", kSecond);
  time_request(std::string(5000, 'x'), kSecond);
  for (int id = 0; id < 300; ++id) time_request("GET /users/" + std::to_string(id), kSecond);
  const std::string text = page();
  EXPECT_THAT(text, HasSubstr("endpoint=\"say \\\"a\\\\b\\\"} 1\\nlongpole_fake \xef\xbf\xbd\"} 1\n"));
  EXPECT_THAT(text, Not(HasSubstr(std::string(kLongestLabel, 'x'))));
  EXPECT_THAT(text, HasSubstr(R"x(_count{target="shop",endpoint="(other endpoints)"} 202)x"));
}

TEST_F(Metrics, NameACauseFromSeveralStretches) {
  time_request("cart", kSecond);
  const auto stretch = [](int first, int last) {
    return ServiceRun{.requests = last, .audit = [](int n) { return n % 20 == 0 ? 50 : 0; }, .first = first}
        .trace();
  };
  review(stretch(1, 80), 0);
  EXPECT_THAT(page(), Not(HasSubstr("longpole_tail_excess_seconds{")));
  review(stretch(81, 160), 0);
  review(stretch(161, 240), 0);
  EXPECT_THAT(page(), HasSubstr("longpole_ranked_requests{target=\"shop\",endpoint=\"cart\"} 240\n"));
  EXPECT_THAT(page(), ContainsRegex(
                          R"(tail_excess_seconds.*"cart",kind="sleep",function="main.audit"\} 0\.0(49|5))"));
  EXPECT_THAT(page(), ContainsRegex(R"(typical_seconds.*kind="network",function="main.query"\} 0\.00[34])"));
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
}

TEST_F(Metrics, CountACollectionThatTwoStretchesShareOnce) {
  const std::string begun = "5 1 heap 10\n6 1 collect @ main.decode runtime.mallocgc\n";
  review(encode_text_trace("1 1 collect @ main.tidy runtime.GC\n2 1 collected\ngeneration\n" + begun), 0);
  review(encode_text_trace(
             begun + "generation\n8 1 collected\n9 1 collect @ main.decode runtime.mallocgc\n10 1 collected"),
         1);
  EXPECT_THAT(page(), HasSubstr("function=\"main.decode\",reason=\"allocation\"} 2\n"));
  EXPECT_THAT(page(), HasSubstr("function=\"main.tidy\",reason=\"induced\"} 1\n"));
}

TEST_F(Metrics, CountWhatOverlappingGenerationsHoldOnce) {
  time_request("a", kSecond);
  // The first generation's last event is dated after the next two have begun, and so moves their times.
  const std::string first = "1 1 begin 1 a\n2 1 end 1\n200 1 log 0 a b\nclock-back\ngeneration\n";
  const std::string second =
      "50 1 begin 2 a\n51 1 collect @ main.tidy runtime.GC\n52 1 collected\n53 1 end 2\n";
  review(encode_text_trace(first + second), 0);
  review(encode_text_trace(second + "generation\n100 1 begin 3 a\n101 1 end 3"), 1);
  EXPECT_THAT(page(), HasSubstr("ranked_requests{target=\"shop\",endpoint=\"a\"} 3\n"));
  EXPECT_THAT(page(), HasSubstr("function=\"main.tidy\",reason=\"induced\"} 1\n"));
}

TEST_F(Metrics, SpellOutControlCharacters) {
  time_request("a\x1b[2J\r\tb", kSecond);
  const std::string text = page();
  EXPECT_THAT(text, HasSubstr(R"(endpoint="a\\x1b[2J)"));
  EXPECT_TRUE(std::ranges::none_of(text, [](unsigned char each) { return each < ' ' && each != '\n'; }));
}

TEST(RecentLatency, CountsARequestThatTwoRecordingsShareOnce) {
  StackTable stacks;
  RecentLatency recent(stacks);
  for (const ServiceRun& run : {ServiceRun{.requests = 80}, ServiceRun{.requests = 160, .first = 60}}) {
    Warnings warnings;
    RequestCatalog catalog;
    recent.begin_recording(0, true);
    feed_go_trace(run.trace(), go::trace_requests({}, stacks, recent, catalog, warnings), warnings);
    recent.end_recording(catalog);
  }
  EXPECT_EQ(recent.rank().at(0).percentiles.count, 160);
}

TEST(RecentLatency, ForgetsACauseWithinTwoPeriods) {
  StackTable stacks;
  RecentLatency recent(stacks);
  const auto first_cause_after = [&](Nanos now, const ServiceRun& run) {
    Warnings warnings;
    RequestCatalog catalog;
    recent.begin_recording(now, false);
    feed_go_trace(run.trace(), go::trace_requests({}, stacks, recent, catalog, warnings), warnings);
    recent.end_recording(catalog);
    return recent.rank().at(0).causes.at(0).blame.function;
  };
  EXPECT_EQ(first_cause_after(0, {.audit = [](int n) { return n % 10 == 0 ? 50 : 0; }}), "main.audit");
  EXPECT_EQ(first_cause_after(RecentLatency::kPeriod, {.seed = 2}), "main.audit");
  EXPECT_EQ(first_cause_after(2 * RecentLatency::kPeriod, {.seed = 3}), "main.query");
}

TEST(ReviewSchedule, ReachesBackToTheLongestRequestAndCountsWhatItMissed) {
  const auto seconds = [](int from, int until) {
    const Ring ring(kSecond, 1);
    Pieces pieces;
    for (int second = from; second < until; ++second) {
      const auto piece = ring.new_piece();
      piece->from = second * kSecond;
      piece->until = piece->from + kSecond;
      pieces.push_back(piece);
    }
    return pieces;
  };
  ReviewSchedule schedule;
  Pieces pieces = seconds(0, 10);
  EXPECT_EQ(schedule.choose(pieces, kForever), 0);
  EXPECT_FALSE(schedule.is_due(seconds(4, 14)));
  EXPECT_TRUE(schedule.is_due(pieces = seconds(5, 15)));
  schedule.choose(pieces, 6500 * kMillisecond);
  EXPECT_EQ(pieces.front()->from, 6 * kSecond);
  EXPECT_EQ(schedule.choose(pieces = seconds(18, 28), kForever), 3 * kSecond);
}

}  // namespace
}  // namespace longpole
