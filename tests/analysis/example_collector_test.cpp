#include "analysis/report/example_collector.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "analysis/latency/latency_collector.h"
#include "base/hash.h"

namespace longpole {
namespace {

class ExampleCollection : public testing::Test {
 protected:
  // One in a thousand takes over a second, and the rest from 1 to 3 ms.
  static Nanos duration_of(std::uint64_t number) {
    const auto spread = static_cast<Nanos>(scramble(number) % (2 * kMillisecond));
    return number % 1000 == 0 ? kSecond + static_cast<Nanos>(number) : kMillisecond + spread;
  }

  static void show(ExampleCollector& examples, std::uint64_t requests, std::uint64_t endpoints) {
    for (std::uint64_t number = 1; number <= requests; ++number) {
      const auto start = static_cast<Nanos>(number) * kMillisecond;
      const Request request{
          id_at<EndpointId>(number / 1000 % endpoints), {number}, start, start + duration_of(number)};
      if (examples.offer(request))
        examples.take(request, {{{request.start, request.end, 0, 1}}, {Link{}}, {kForever}}, {});
    }
    examples.close();
  }

  StackTable stacks_;
  Warnings warnings_;
  LatencyCollector collector_{stacks_, warnings_};
};

TEST_F(ExampleCollection, KeepsEveryRequestOfAShortRecording) {
  ExampleCollector examples(collector_, {});
  show(examples, 500, 1);
  EXPECT_EQ(examples.examples_of({}).examples.size(), 500);
  EXPECT_EQ(collector_.find({})->durations.count(), 500);
}

TEST_F(ExampleCollection, CountsAllOfALongOneAndKeepsItsRareRequests) {
  ExampleCollector examples(collector_, {{"", RequestId{77'777}, duration_of(77'777)}});
  show(examples, 100'000, 1);
  const ExampleCollector::EndpointExamples& kept = examples.examples_of({});
  EXPECT_LT(kept.examples.size(), 200);
  EXPECT_EQ(kept.examples.front().request.id.subject, 100'000);
  EXPECT_EQ(std::ranges::count(kept.examples, true, &ExampleRequest::is_featured), 1);

  std::uint64_t counted = 0;
  for (const DurationBands::Bar& bar : kept.bands.histogram()) counted += bar.count;
  EXPECT_EQ(counted, 100'000);
  const std::vector<DurationBands::Dot> dots = kept.bands.dots(2000);
  EXPECT_LE(dots.size(), 2000);
  EXPECT_EQ(std::ranges::count_if(dots, [](const auto& dot) { return dot.duration > kSecond; }), 100);
  EXPECT_GT(std::ranges::count_if(dots, [](const auto& dot) { return dot.start > 90 * kSecond; }), 100);
}

TEST_F(ExampleCollection, KeepsEachEndpointsSlowestAndATypicalRequestWithinItsMemory) {
  constexpr std::size_t kBytes = 100'000;
  ExampleCollector examples(collector_, {}, kBytes);
  show(examples, 60'000, 20);
  std::size_t bytes = 0;
  for (std::size_t endpoint = 0; endpoint < 20; ++endpoint) {
    const std::vector<ExampleRequest>& kept = examples.examples_of(id_at<EndpointId>(endpoint)).examples;
    for (const ExampleRequest& example : kept) bytes += example.bytes();
    EXPECT_GT(kept.at(0).request.duration(), kSecond + 40'000);
    EXPECT_TRUE(std::ranges::any_of(kept, [](const ExampleRequest& each) {
      return std::abs(each.request.duration() - 2 * kMillisecond) < kMillisecond / 2;
    })) << endpoint;
  }
  EXPECT_LE(bytes, kBytes);
}

TEST(Histogram, PutsEachDurationInTheBarThatSaysSo) {
  for (Nanos duration = 64; duration < 1000 * kSecond; duration += duration / 7) {
    DurationBands bands;
    bands.add({0, duration}, 8);
    const DurationBands::Bar bar = bands.histogram().at(0);
    EXPECT_TRUE(bar.from <= duration && duration < bar.until && bar.until <= bar.from + bar.from / 8)
        << duration;
  }
}

}  // namespace
}  // namespace longpole
