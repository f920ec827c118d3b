#include <gmock/gmock.h>

#include <algorithm>

#include "support/ranked_requests.h"

namespace longpole {
namespace {

using Ranking = RankedRequests;
using Step = RankedRequests::Step;

constexpr Nanos ms = kMillisecond;

TEST_F(Ranking, BlamesWhatSlowRequestsAddNotWhatCostsMostInTotal) {
  const Step decoy{Kind::running, "lib serve render", 10 * ms};
  add(970, {decoy});
  add(30, {decoy, {Kind::network, "lib serve reload libRead", 30 * ms}});
  const EndpointLatency result = worst();
  EXPECT_EQ(result.verdict, Verdict::cause_found);
  EXPECT_EQ(result.percentiles.p50, 10 * ms);
  EXPECT_EQ(result.percentiles.p99, 40 * ms);
  ASSERT_EQ(result.causes.size(), 1);
  const Cause& cause = result.causes[0];
  EXPECT_EQ(cause.blame.function, "reload");
  EXPECT_EQ(cause.excess, 30 * ms);
  EXPECT_EQ(cause.share, 1);
  EXPECT_EQ(cause.tail_requests, 20);
  EXPECT_EQ(cause.p99_without, 10 * ms);
  EXPECT_GT(cause.example.subject, 970);
  EXPECT_EQ(result.most_time.value().blame.function, "render");
}

TEST_F(Ranking, DoesNotLetOneOutlierPoseAsTheTail) {
  add(970, {{Kind::running, "serve", ms}});
  add(29, {{Kind::lock, "serve common", 8 * ms}});
  add(1, {{Kind::syscall, "serve freak", 3000 * ms}});
  const EndpointLatency result = worst();
  EXPECT_EQ(result.causes.at(0).blame.function, "common");
  EXPECT_EQ(result.slowest.at(0).parts.at(0).blame.function, "freak");
}

TEST_F(Ranking, FindsACauseTooRareToSetP99) {
  add(992, {{Kind::running, "serve", ms / 2}});
  add(8, {{Kind::running, "serve", ms / 2}, {Kind::network, "serve rare", 50 * ms}});
  const EndpointLatency result = worst();
  EXPECT_EQ(result.verdict, Verdict::cause_found);
  EXPECT_EQ(result.causes.at(0).excess, 50 * ms * 8 / 20);
  EXPECT_EQ(result.causes.at(0).tail_requests, 8);
  EXPECT_EQ(result.causes.at(0).p99_without, ms / 2);
}

TEST_F(Ranking, TakesAsManyRequestsInOneStallForAnOutlier) {
  add(992, {{Kind::running, "serve", ms / 2}});
  start_the_rest_at_once();
  add(8, {{Kind::running, "serve", ms / 2}, {Kind::network, "serve rare", 50 * ms}});
  EXPECT_EQ(worst().verdict, Verdict::no_clear_cause);
}

TEST_F(Ranking, GivesThreeCausesTheirShares) {
  const Step decoy{Kind::network, "serve profile", 3 * ms};
  add(970, {decoy});
  add(30, {decoy,
           {Kind::network, "serve bank", 50 * ms},
           {Kind::running, "serve print", 30 * ms},
           {Kind::sleep, "serve retry", 20 * ms}});
  std::vector<double> shares;
  for (const Cause& cause : worst().causes) shares.push_back(cause.share);
  EXPECT_THAT(shares, testing::ElementsAre(0.5, 0.3, 0.2));
  EXPECT_FALSE(worst().next_cause);
}

TEST_F(Ranking, NamesTheCauseThatTheFirstHides) {
  add(940, {{Kind::running, "serve", ms}});
  add(30, {{Kind::running, "serve", ms}, {Kind::network, "serve bank", 60 * ms}});
  add(30, {{Kind::running, "serve", ms}, {Kind::sleep, "serve retry", 25 * ms}});
  const EndpointLatency result = worst();
  EXPECT_EQ(result.causes.at(0).p99_without, 26 * ms);
  EXPECT_EQ(result.next_cause.value().blame.function, "retry");
  EXPECT_EQ(result.next_cause.value().time, 25 * ms);
}

TEST_F(Ranking, TakesACommonSlowerSpeedForNormalAndLooksAboveIt) {
  const Step hit{Kind::running, "serve", ms};
  const Step miss{Kind::network, "serve load", 40 * ms};
  add(650, {hit});
  add(330, {hit, miss});
  const EndpointLatency healthy = worst();
  EXPECT_EQ(healthy.verdict, Verdict::no_clear_cause);
  EXPECT_EQ(healthy.slower_speed.value().blame.function, "load");
  EXPECT_NEAR(healthy.slower_speed.value().share, 0.34, 0.015);

  add(20, {hit, miss, {Kind::sleep, "serve retry", 15 * ms}});
  const EndpointLatency result = worst();
  EXPECT_EQ(result.verdict, Verdict::cause_found);
  EXPECT_EQ(result.causes.at(0).blame.function, "retry");
  EXPECT_EQ(result.excess, 15 * ms);
}

TEST_F(Ranking, BlamesASlowerSpeedThatTypicalRequestsDoNotHave) {
  add(800, {{Kind::running, "serve", ms}});
  add(200, {{Kind::network, "serve load", 40 * ms}});
  EXPECT_EQ(worst().verdict, Verdict::cause_found);
  EXPECT_EQ(worst().causes.at(0).blame.function, "load");
}

TEST_F(Ranking, CountsAConvoysWaitForACpuWithItsLockButNotAStrangersWork) {
  const Step render{Kind::running, "lib serve render", 2 * ms};
  const Step held{Kind::running, "evict", 20 * ms, kForever, "lib serve touch"};
  add(970, {render});
  add(30, {held, {Kind::runnable, "lib serve render", 25 * ms}, render});
  const EndpointId beside = endpoint("beside a hog");
  add(970, {render}, beside);
  add(30, {held, {Kind::runnable, "compress", 10 * ms}, render}, beside);

  const LatencyReport both = report();
  ASSERT_EQ(both.endpoints.at(0).causes.size(), 1);
  const Cause& convoy = both.endpoints.at(0).causes[0];
  EXPECT_EQ(convoy.blame.function, "evict");
  EXPECT_EQ(convoy.excess, 45 * ms);
  EXPECT_EQ(convoy.backlog, 25 * ms);
  EXPECT_EQ(convoy.p99_without, 2 * ms);
  EXPECT_EQ(both.endpoints.at(1).causes.at(1).blame.function, "compress");
}

TEST_F(Ranking, CountsTheQueueForAPoolWithWhatFilledIt) {
  const Step query{Kind::network, "lib serve query", 4 * ms};
  const std::string waiter = "lib serve query libPool";
  add(970, {query});
  add(30, {{Kind::network, "export", 40 * ms, kForever, waiter},
           {Kind::network, query.frames, 12 * ms, kForever, waiter},
           query});
  ASSERT_EQ(worst().causes.size(), 1);
  EXPECT_EQ(worst().causes[0].blame.function, "export");
  EXPECT_EQ(worst().causes[0].backlog, 12 * ms);
}

TEST_F(Ranking, SaysNoClearCauseOfTheEndOfAnEvenSpread) {
  for (int step = 0; step < 1000; ++step) add(1, {{Kind::network, "serve query", 10 * ms + step * ms / 25}});
  EXPECT_EQ(worst().verdict, Verdict::no_clear_cause);
  add(30, {{Kind::network, "serve query", 120 * ms}});
  EXPECT_EQ(worst().verdict, Verdict::cause_found);
}

TEST_F(Ranking, MergesABranchWhoseStacksWereCutAtDifferentFrames) {
  const auto cut = [](const std::string& inner, int inner_frames) {
    std::string frames;
    for (int layer = 64 - inner_frames; layer > 0; --layer) frames += "layer" + std::to_string(layer) + " ";
    return frames + inner;
  };
  add(970, {{Kind::running, cut("serve render", 2), ms}});
  add(30, {{Kind::running, cut("serve reprice tax", 3), 10 * ms},
           {Kind::running, cut("serve reprice ship libSort", 4), 10 * ms}});
  EXPECT_EQ(worst().causes.at(0).blame.function, "reprice");
  EXPECT_EQ(worst().causes.at(0).share, 1);
}

TEST_F(Ranking, MergesABranchWithManyCallees) {
  add(970, {{Kind::running, "lib serve render", ms}});
  add(30, {{Kind::running, "lib serve render", ms},
           {Kind::running, "lib serve reprice tax", 12 * ms},
           {Kind::running, "lib serve reprice discount", 5 * ms},
           {Kind::running, "lib serve reprice ship", 3 * ms}});
  EXPECT_EQ(worst().causes.at(0).blame.function, "reprice");
  EXPECT_EQ(worst().causes.at(0).excess, 20 * ms);
}

TEST_F(Ranking, BlamesTheCallerOfASharedHelper) {
  add(970, {{Kind::running, "lib serve render hash libSum", ms}});
  add(30, {{Kind::running, "lib serve verify hash libSum", 20 * ms}});
  EXPECT_EQ(worst().causes.at(0).blame.function, "verify");
}

TEST_F(Ranking, KeepsTwoSlowBranchesApart) {
  add(960, {{Kind::running, "lib serve render", ms}});
  for (int pair = 0; pair < 20; ++pair) {
    add(1, {{Kind::running, "lib serve resize", 20 * ms}});
    add(1, {{Kind::running, "lib serve export", 20 * ms}});
  }
  std::vector<std::string> functions;
  for (const Cause& cause : worst().causes) functions.push_back(cause.blame.function);
  EXPECT_THAT(functions, testing::UnorderedElementsAre("resize", "export"));
}

TEST_F(Ranking, PredictsNoMoreGainThanTheRunnerUpAllows) {
  add(970, {{Kind::running, "serve", ms}});
  add(30, {{Kind::network, "archive", 40 * ms, 15 * ms}});
  EXPECT_EQ(worst().causes.at(0).p99_without, 25 * ms);
}

TEST_F(Ranking, RemovesACauseFromSlowRequestsOutsideTheTailToo) {
  add(950, {{Kind::running, "lib serve render", ms}});
  add(30, {{Kind::running, "lib serve reprice rare", 19 * ms}});
  add(20, {{Kind::running, "lib serve reprice tax", 10 * ms},
           {Kind::running, "lib serve reprice ship", 10 * ms}});
  EXPECT_EQ(worst().causes.at(0).p99_without, ms);
}

TEST_F(Ranking, SaysNoClearCauseOfASmallOrScatteredTail) {
  add(970, {{Kind::running, "serve", 100 * kMicrosecond}});
  add(30, {{Kind::syscall, "serve write", 600 * kMicrosecond}});
  const EndpointId scattered = endpoint("scattered");
  add(980, {{Kind::running, "serve", ms}}, scattered);
  for (int site = 0; site < 20; ++site)
    add(1, {{Kind::sleep, "site" + std::to_string(site), 50 * ms}}, scattered);
  for (const EndpointLatency& each : report().endpoints)
    EXPECT_EQ(each.verdict, Verdict::no_clear_cause) << each.name;
}

TEST_F(Ranking, TakesAFewMillisecondsForJitterUnlessTheyAreInOtherCode) {
  const Step call{Kind::network, "serve call", 3 * ms};
  const auto verdict_with = [&](const std::string& frames, Nanos time) {
    const std::string name = frames + std::to_string(time);
    const EndpointId id = endpoint(name);
    add(970, {call}, id);
    add(30, {call, {Kind::network, frames, time}}, id);
    const LatencyReport all = report();
    return std::ranges::find(all.endpoints, name, &EndpointLatency::name)->verdict;
  };
  EXPECT_EQ(verdict_with("serve call", 4 * ms), Verdict::no_clear_cause);
  EXPECT_EQ(verdict_with("serve call", 6 * ms), Verdict::cause_found);
  EXPECT_EQ(verdict_with("serve other", 2 * ms), Verdict::cause_found);
}

TEST_F(Ranking, ExplainsFewRequestsOneByOne) {
  add(98, {{Kind::running, "serve", ms}});
  add(1, {{Kind::running, "serve", ms}, {Kind::sleep, "serve retry", 50 * ms}});
  const EndpointLatency result = worst();
  EXPECT_EQ(result.verdict, Verdict::too_few_requests);
  EXPECT_EQ(result.slowest.at(0).parts.at(0).blame.function, "retry");
  EXPECT_EQ(result.slowest.at(0).parts.at(0).time, 50 * ms);
}

TEST_F(Ranking, ComparesAHandlerNamedOnlyWhenSlowWithTheUnnamed) {
  const EndpointId unnamed = endpoint("(unnamed)");
  const EndpointId named = endpoint("serve", {unnamed});
  add(600, {{Kind::running, "lib", ms}}, unnamed);
  add(20, {{Kind::running, "lib serve reprice", 30 * ms}}, named, true);
  const EndpointLatency result = worst();
  EXPECT_EQ(result.name, "serve");
  EXPECT_EQ(result.percentiles.count, 20);
  EXPECT_EQ(result.verdict, Verdict::cause_found);
  EXPECT_EQ(result.causes.at(0).blame.function, "reprice");
  EXPECT_TRUE(warnings().has(Warning::borrowed_baseline));
}

TEST_F(Ranking, OfManyRequestsWalksFewAndStaysUnbiased) {
  for (int round = 0; round < 1000; ++round) {
    add(290, {{Kind::running, "serve", ms + round * kMicrosecond}});
    add(7, {{Kind::sleep, "serve often", 50 * ms}});
    add(3, {{Kind::sleep, "serve seldom", 50 * ms}});
  }
  const EndpointLatency result = worst();
  EXPECT_EQ(result.percentiles.count, 300'000);
  EXPECT_LT(walked(), 10'000);
  EXPECT_EQ(result.causes.at(0).blame.function, "often");
  EXPECT_NEAR(result.causes.at(0).share, 0.7, 0.08);
  EXPECT_NEAR(static_cast<double>(result.causes.at(0).tail_requests), 0.7 * 6000, 0.08 * 6000);
}

TEST(Distribution, IsExactUntilCondensedAndThenWithinAFifthOfAPercent) {
  Distribution durations;
  for (Nanos step = 1000; step >= 1; --step) durations.add(step * ms);
  EXPECT_EQ(durations.percentiles().p50, 500 * ms);
  EXPECT_EQ(durations.percentiles().p99, 990 * ms);
  durations.condense();
  Distribution pooled = durations;
  pooled.add(durations);
  EXPECT_EQ(pooled.count(), 2000);
  EXPECT_NEAR(static_cast<double>(pooled.percentiles().p50), 500 * ms, ms);
  EXPECT_NEAR(static_cast<double>(pooled.percentiles().p99), 990 * ms, 2 * ms);
  EXPECT_EQ(pooled.percentiles().max, 1000 * ms);
}

}  // namespace
}  // namespace longpole
