#include <gmock/gmock.h>

#include <sstream>

#include "analysis/endpoint_ranking.h"

namespace longpole {
namespace {

constexpr Nanos ms = kMillisecond;

struct Step {
  Kind kind = Kind::running;
  std::string frames;  // Outermost first; those that start with "lib" are not the user's.
  Nanos time = 0;
  Nanos slack = kForever;
};

class Ranking : public testing::Test {
 protected:
  EndpointId endpoint(const std::string& name, std::vector<EndpointId> fallbacks = {}) {
    catalog_.endpoints.push_back({name, RequestOrigin::task, true, std::move(fallbacks)});
    return id_at<EndpointId>(catalog_.endpoints.size() - 1);
  }

  void add(int count, const std::vector<Step>& steps, EndpointId to = {}, bool by_chance = false) {
    Path path{.slacks = {kForever}};
    Nanos end = 0;
    for (const Step& step : steps) {
      const auto index = static_cast<std::uint32_t>(path.links.size());
      path.segments.push_back({end, end + step.time, index, 1, index + 1});
      path.links.push_back({.kind = step.kind, .stack = intern(step.frames)});
      path.slacks.push_back(step.slack);
      end += step.time;
    }
    for (int added = 0; added < count; ++added) {
      const Request request{to, {++last_id_}, 0, end, by_chance};
      if (!collector_.offer(request)) continue;
      collector_.take(request, path, {});
      ++walked_;
    }
  }

  LatencyReport report() { return rank_endpoints(collector_, catalog_, std::nullopt, warnings_); }
  EndpointLatency worst() { return report().endpoints.at(0); }
  [[nodiscard]] int walked() const { return walked_; }
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

 private:
  void SetUp() override { endpoint("GET /"); }

  StackId intern(const std::string& frames) {
    StackId stack{};
    std::istringstream names(frames);
    for (std::string name; names >> name;) {
      const Owner owner = name.starts_with("lib") ? Owner::standard_library : Owner::user;
      stack = stacks_.intern({stack, stacks_.intern_function(name, "", owner)});
    }
    return stack;
  }

  StackTable stacks_;
  Warnings warnings_;
  RequestCatalog catalog_;
  LatencyCollector collector_{stacks_, warnings_};
  std::uint64_t last_id_ = 0;
  int walked_ = 0;
};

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
}

TEST_F(Ranking, DoesNotLetOneOutlierPoseAsTheTail) {
  add(970, {{Kind::running, "serve", ms}});
  add(29, {{Kind::lock, "serve common", 8 * ms}});
  add(1, {{Kind::syscall, "serve freak", 3000 * ms}});
  const EndpointLatency result = worst();
  EXPECT_EQ(result.causes.at(0).blame.function, "common");
  EXPECT_EQ(result.slowest.at(0).parts.at(0).blame.function, "freak");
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
