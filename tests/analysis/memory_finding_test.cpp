#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "analysis/blame/byte_blamer.h"
#include "analysis/memory/memory_ranking.h"
#include "output/words/memory_finding_words.h"
#include "runtimes/dotnet/traits.h"
#include "runtimes/go/traits.h"

namespace longpole {
namespace {

// Twenty seconds of a service. Each figure is in megabytes, as a function of the second.
class MemoryFindingOf : public testing::Test {
 protected:
  using Curve = std::function<double(double)>;

  static Curve flat(double megabytes) {
    return [megabytes](double /*second*/) { return megabytes; };
  }
  static std::uint64_t bytes(double megabytes) { return static_cast<std::uint64_t>(megabytes * 1e6); }

  StackId call(std::initializer_list<std::string_view> outermost_first) {
    StackId stack{};
    for (const std::string_view name : outermost_first) {
      const Owner owner = name.starts_with("net/") || name.starts_with("Microsoft.") ? Owner::standard_library
                          : name.starts_with("lambda_")                              ? Owner::dependency
                                                                                     : Owner::user;
      stack = stacks_.intern({stack, stacks_.intern_function(name, "", owner)});
    }
    return stack;
  }

  std::string_view basis() {
    MemoryRanking ranking(stacks_, {});
    ranking.begin(*runtime_, WallTime{});
    ranking.on_covered(0, 20 * kSecond);
    ProcessEvidence evidence;
    for (Nanos time = 0; time <= 20 * kSecond; time += 100 * kMillisecond) {
      const double second = in_seconds(time);
      const std::uint64_t heap = bytes(live_(second) + spare_(second));
      ProcessReading reading{
          .time = WallTime{time},
          .anonymous = bytes(live_(second) + spare_(second) + native_(second) + stacks_size_(second)),
          .files = bytes(50),
          .peak_rss = bytes(peak_),
          .limit = bytes(1000),
          .threads = 20 + static_cast<std::uint64_t>(4 * stacks_size_(second)),
          .heap = heap,
          .stacks = bytes(stacks_size_(second)),
          .heap_limit = bytes(heap_limit_)};
      evidence.readings.push_back(reading);
      ranking.on_allocation({.time = time, .stack = call({"Serve"}), .bytes = bytes(2 + spike_(second))});
      ranking.on_allocation({.time = time, .stack = call({"Remember"}), .bytes = bytes(0.3)});
      if (spike_(second) > 0)
        ranking.on_allocation({.time = time, .stack = call({"Export"}), .bytes = bytes(10 * spike_(second))});
      if (time % period_ != 0 || second > collects_until_) continue;
      Collection collection = like_;
      collection.time = time;
      collection.heap_bytes = bytes(live_(second));
      collection.is_full = like_.is_full || live_(second) < live_(second - in_seconds(period_)) - frees_;
      collection.finalizers_waiting *= static_cast<std::uint64_t>(second);
      ranking.on_collection(collection);
    }
    ranking.on_process(evidence);
    Warnings warnings;
    report_ = ranking.finish(warnings);
    return name_of(report_.finding.basis);
  }

  WordedMemoryFinding words() { return word_memory_finding(report_, {.pid = "42"}, stacks_); }

  StackTable stacks_;
  const RuntimeTraits* runtime_ = &dotnet::kTraits;
  Curve live_ = flat(100);
  Curve spare_ = flat(40);
  Curve native_ = flat(30);
  Curve stacks_size_ = flat(1);
  Curve spike_ = flat(0);
  double frees_ = 1e9;  // A collection that frees more than this is a full one.
  double peak_ = 0;
  double heap_limit_ = 0;
  Nanos period_ = 500 * kMillisecond;
  double collects_until_ = 20;
  Collection like_{.pause = kMillisecond};
  MemoryReport report_;
};

TEST_F(MemoryFindingOf, AHealthyServiceIsSteadyAndItsPartsAddUp) {
  EXPECT_EQ(basis(), "steady");
  EXPECT_EQ(stacks_.name(report_.finding.blamed), "Serve");
  const ProcessMemory& process = report_.process.value();
  EXPECT_EQ(process.bytes, bytes(221));
  EXPECT_EQ(process.part(MemoryPart::live_heap).bytes, bytes(100));
  EXPECT_EQ(process.part(MemoryPart::native).bytes, bytes(30));
}

TEST_F(MemoryFindingOf, PagesThatNothingHasTouchedAreNoPart) {
  native_ = flat(-35);
  EXPECT_EQ(basis(), "steady");
  EXPECT_EQ(report_.process.value().bytes, bytes(156));
  EXPECT_EQ(report_.process.value().part(MemoryPart::free_heap).bytes, bytes(5));
}

TEST_F(MemoryFindingOf, ALeakLeadsToItsHolderAndNotToTheTopAllocator) {
  live_ = [](double second) { return 100 + 2 * second; };
  EXPECT_EQ(basis(), "heap_growth");
  EXPECT_EQ(report_.finding.blamed, StackId::none);
  EXPECT_THAT(words().text, testing::ContainsRegex("2.0 MB/s.*limit of 1.0 GB in"));
  EXPECT_THAT(words().next, testing::HasSubstr("longpole memory 42 --holders"));
}

TEST_F(MemoryFindingOf, ALeakThatStartsLateIsFound) {
  live_ = [](double second) { return 100 + 3 * std::max(second - 11, 0.0); };
  EXPECT_EQ(basis(), "heap_growth");
}

TEST_F(MemoryFindingOf, AWarmUpIsNoLeak) {
  for (const Curve& curve : {Curve([](double second) { return 100 + 5 * std::min(second, 8.0); }),
                             Curve([](double second) { return 100 + 5 * std::min(second, 15.0); }),
                             Curve([](double second) { return 200 - 100 * std::exp(-second / 5); })}) {
    live_ = curve;
    EXPECT_EQ(basis(), "steady");
  }
}

TEST_F(MemoryFindingOf, AWarmUpIsNotSaidToBeFlat) {
  EXPECT_EQ(basis(), "steady");
  EXPECT_THAT(words().text, testing::StartsWith("Nothing grew in 20.0 s"));
  live_ = [](double second) { return 100 + 10 * std::min(second, 8.0); };
  EXPECT_EQ(basis(), "steady");
  EXPECT_THAT(words().text, testing::StartsWith("Memory rose and then levelled off within 20.0 s"));
}

TEST_F(MemoryFindingOf, AWarmUpAfterWhichCollectionsStopIsNoLeak) {
  live_ = [](double second) { return 100 + 5 * std::min(second, 9.0); };
  collects_until_ = 9;
  EXPECT_EQ(basis(), "steady");
}

TEST_F(MemoryFindingOf, OldGarbageIsNoLeak) {
  live_ = [](double second) { return 100 + 5 * std::fmod(second, 7); };
  EXPECT_EQ(basis(), "steady");
  live_ = [](double second) { return 100 + 2 * second; };
  peak_ = 400;
  EXPECT_EQ(basis(), "unknown");
}

TEST_F(MemoryFindingOf, UnevenTeethOfOldGarbageAreNoLeakButALeakShowsThroughThem) {
  frees_ = 10;
  live_ = [](double second) { return second < 5 ? 250 + 8 * second : 240 + 5 * (second - 5); };
  EXPECT_EQ(basis(), "unknown");
  EXPECT_THAT(words().text, testing::HasSubstr("full collections free about as much"));
  live_ = [](double second) { return 240 + second + 8 * std::fmod(second + 4, 6.5); };
  EXPECT_EQ(basis(), "unknown");
  live_ = [](double second) { return 240 + 5 * second + 8 * std::fmod(second + 4, 6.5); };
  EXPECT_EQ(basis(), "heap_growth");
}

TEST_F(MemoryFindingOf, TwoCollectionsTellNothing) {
  period_ = 15 * kSecond;
  EXPECT_EQ(basis(), "unknown");
  live_ = [](double second) { return 100 + 2 * second; };
  EXPECT_EQ(basis(), "unknown");
}

TEST_F(MemoryFindingOf, ARecurringSpikeIsNoLeakAndNamesItsCode) {
  live_ = [](double second) { return std::fmod(second, 6) > 4.9 ? 400 : 100; };
  spike_ = [](double second) { return std::abs(std::fmod(second, 6) - 4.9) < 0.15 ? 10 : 0; };
  EXPECT_EQ(basis(), "spike");
  EXPECT_EQ(report_.jump.value().times, 3);
  EXPECT_EQ(stacks_.name(report_.finding.blamed), "Export");
}

TEST_F(MemoryFindingOf, TheLargestGrowthWins) {
  live_ = [](double second) { return 100 + 0.5 * second; };
  native_ = [](double second) { return 30 + 4 * second; };
  EXPECT_EQ(basis(), "native");
  EXPECT_NEAR(report_.process.value().part(MemoryPart::native).bytes_per_s, 4e6, 1e3);
  stacks_size_ = [](double second) { return 1 + 9 * second; };
  EXPECT_EQ(basis(), "native");
  EXPECT_THAT(words().text, testing::StartsWith("Threads' stacks grow by 9.0 MB/s"));
}

TEST_F(MemoryFindingOf, AQueueThatNeverEmptiesIsAStuckFinalizer) {
  like_.finalizers_waiting = 100;
  EXPECT_EQ(basis(), "finalizers");
}

TEST_F(MemoryFindingOf, FullCollectionsAreChurnUnlessALimitIsNear) {
  like_.is_full = true;
  heap_limit_ = 800;
  EXPECT_EQ(basis(), "churn");
  heap_limit_ = 115;
  EXPECT_EQ(basis(), "limit");
}

TEST_F(MemoryFindingOf, GoIsAtItsLimitWhenItCollectsLongBeforeTheHeapDoubles) {
  runtime_ = &go::kTraits;
  like_ = {.duration = 100 * kMillisecond, .is_full = true, .allocated_bytes = bytes(100)};
  EXPECT_EQ(basis(), "churn");
  like_.allocated_bytes = bytes(8);
  EXPECT_EQ(basis(), "limit");
  like_.duration = kMillisecond;
  EXPECT_EQ(basis(), "steady");
  heap_limit_ = 115;
  EXPECT_EQ(basis(), "limit");
  heap_limit_ = 800;
  EXPECT_EQ(basis(), "steady");
}

using BytesBlame = MemoryFindingOf;

TEST_F(BytesBlame, PassesFromAHelperToTheCallerThatStandsOut) {
  const auto blamed = [&](double own_weight) {
    const StackId own = call({"net/http.HandlerFunc.ServeHTTP", "show", "invoice", "pack"});
    const StackId other = call({"page", "pack"});
    ByteBlamer blamer(stacks_, go::kTraits);
    blamer.weigh(own, own_weight);
    blamer.weigh(other, 1);
    return stacks_.name(blamer.frame_to_blame(own));
  };
  EXPECT_EQ(blamed(9), "invoice");
  EXPECT_EQ(blamed(1), "pack");
}

TEST_F(BytesBlame, DoesNotTakeAnInlinedCallerForASecondOne) {
  call({"Loop.Run", "Report.Step", "Report.Encode"});
  const StackId inlined = call({"Loop.Run", "Report.Encode"});
  const auto blamed = [&] {
    return stacks_.name(ByteBlamer(stacks_, dotnet::kTraits).frame_to_blame(inlined));
  };
  EXPECT_EQ(blamed(), "Report.Encode");
  call({"Cart.Show", "Report.Encode"});
  EXPECT_EQ(blamed(), "Loop.Run");
}

TEST_F(BytesBlame, KnowsASecondCallFromItsLine) {
  const auto under_place = [&](std::uint32_t line, std::initializer_list<std::string_view> callees) {
    StackId stack =
        stacks_.intern({.function = stacks_.intern_function("Order.Place", "", Owner::user), .line = line});
    for (const std::string_view name : callees)
      stack = stacks_.intern({stack, stacks_.intern_function(name, "", Owner::user)});
    return stack;
  };
  const StackId page = under_place(34, {"Order.Render", "Codec.Encode"});
  const auto blamed = [&] { return stacks_.name(ByteBlamer(stacks_, dotnet::kTraits).frame_to_blame(page)); };
  under_place(34, {"Codec.Encode"});
  EXPECT_EQ(blamed(), "Codec.Encode");
  under_place(26, {"Codec.Encode"});
  EXPECT_EQ(blamed(), "Order.Render");
}

TEST_F(BytesBlame, NeverFallsOnMiddlewareAndKnowsTheHandlerOrTheJob) {
  const StackId inlined = call({"Audit.Invoke", "Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke",
                                "lambda_method5", "Microsoft.Json.Write"});
  EXPECT_EQ(stacks_.name(ByteBlamer(stacks_, dotnet::kTraits).frame_to_blame(inlined)),
            "Microsoft.Json.Write");
  const UserCalls served =
      user_calls_in(call({"net/http.HandlerFunc.ServeHTTP", "main.withAuth.func1", "main.show", "main.load"}),
                    stacks_, go::kTraits);
  EXPECT_EQ(served.entry, UserCalls::Entry::handler);
  EXPECT_EQ(stacks_.name(served.frames.front()), "main.show");
  EXPECT_EQ(user_calls_in(call({"main.sweep", "main.load"}), stacks_, go::kTraits).entry,
            UserCalls::Entry::job);
  EXPECT_EQ(user_calls_in(call({"Cart.LoadAsync"}), stacks_, dotnet::kTraits).entry,
            UserCalls::Entry::unknown);
}

TEST(ProcessEvidence, StaysSmallOverDaysAndKeepsASpike) {
  ProcessEvidence evidence;
  for (Nanos second = 0; second < 100'000; ++second)
    evidence.add({{{.time = WallTime{second * kSecond}, .anonymous = second == 777 ? 900U : 100U}}});
  EXPECT_LE(evidence.readings.size(), 2000);
  EXPECT_EQ(std::ranges::max(evidence.readings, {}, &ProcessReading::rss).time, WallTime{777 * kSecond});
}

}  // namespace
}  // namespace longpole
