#include "analysis/latency/path_plan.h"

#include <gmock/gmock.h>

#include <numeric>

namespace longpole {
namespace {

// Requests whose paths all have 1,000 segments. The first reading walks one in ten.
class PlannedRequests : public testing::Test, private RequestSink {
 protected:
  static constexpr std::uint64_t kPathLength = 1000;

  void add(int count, Nanos duration, Nanos step = 0, EndpointId endpoint = {}) {
    PathSurvey survey(*this, costs_);
    for (int index = 0; index < count; ++index) {
      const Request& request =
          requests_.emplace_back(Request{.endpoint = endpoint, .end = duration + index * step});
      survey.offer(request);
      if (index % 10 == 0) survey.take(request, path_, {});
    }
  }

  std::vector<std::uint64_t> weights_of(PathPlan plan) const {
    std::vector<std::uint64_t> weights;
    weights.reserve(requests_.size());
    for (const Request& request : requests_) weights.push_back(plan.weigh(request));
    return weights;
  }

  static std::ptrdiff_t walked(const std::vector<std::uint64_t>& weights) {
    return std::ssize(weights) - std::ranges::count(weights, 0);
  }

  std::vector<PathCosts> costs_;

 private:
  bool offer(const Request& /*request*/) override { return true; }
  void take(const Request& /*request*/, const Path& /*path*/, std::vector<Annotation> /*notes*/) override {}

  Path path_{std::vector<Segment>(kPathLength)};
  std::vector<Request> requests_;
};

TEST_F(PlannedRequests, AreAllWalkedIfTheirPathsFit) {
  add(100, kSecond);
  add(100, kMillisecond);
  EXPECT_THAT(weights_of(PathPlan::sample(costs_, 200 * kPathLength)), testing::Each(1));
  EXPECT_THAT(weights_of(PathPlan::slowest(costs_, 200 * kPathLength)), testing::Each(1));
}

TEST_F(PlannedRequests, AreSampledWithWeightsThatCountThemAll) {
  add(30, 5 * kMillisecond);
  add(1003, kSecond, 1);
  const std::vector<std::uint64_t> weights = weights_of(PathPlan::sample(costs_, 131 * kPathLength));
  EXPECT_EQ(std::reduce(weights.begin(), weights.end()), 1033);
  // Those of the rare duration, one in ten of the crowd, and the ten slowest.
  EXPECT_EQ(walked(weights), 30 + 100 + 10);
  EXPECT_THAT(std::vector(weights.begin(), weights.begin() + 30), testing::Each(1));
  EXPECT_THAT(std::vector(weights.end() - 10, weights.end()), testing::Each(1));
}

TEST_F(PlannedRequests, ThatTakeTheSameTimeAreNotAllTheSlowest) {
  add(1010, kSecond);
  EXPECT_EQ(walked(weights_of(PathPlan::sample(costs_, 101 * kPathLength))), 10 + 100);
  EXPECT_EQ(walked(weights_of(PathPlan::slowest(costs_, 50 * kPathLength))), 51);
}

TEST_F(PlannedRequests, AreTheSlowestOfAllEndpointsThoughEachIsSlowerThanTheLast) {
  add(500, kSecond, 2);
  add(500, kSecond + 1, 2, EndpointId{1});
  const std::vector<std::uint64_t> weights = weights_of(PathPlan::slowest(costs_, 19 * kPathLength));
  for (std::size_t index = 0; index < weights.size(); ++index)
    EXPECT_EQ(weights[index], index % 500 >= 490 ? 1 : 0) << index;
}

}  // namespace
}  // namespace longpole
