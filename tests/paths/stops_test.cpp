#include "paths/stops.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/request_timeline.h"
#include "paths/stopped_arrivals.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class HostStops : public testing::Test, private CpuHogs, protected RequestSink {
 protected:
  static constexpr ThreadId kWorker{7};
  static constexpr Nanos kOrigin = 5000 * kSecond;

  // Times are in milliseconds from the start of the trace.
  void stop(Kind kind, ThreadId thread, Nanos start, Nanos end, std::optional<Nanos> length = {},
            Nanos ran = 0) {
    evidence.stops.push_back({kOrigin + start * kMillisecond, kOrigin + end * kMillisecond,
                              length.value_or(end - start) * kMillisecond, ran * kMillisecond, kind, thread});
  }

  Stops& begin(ThreadId traced = kWorker) {
    stops_.emplace([this](Nanos /*since*/) { return evidence; }, stacks_, static_cast<CpuHogs&>(*this))
        .begin(kOrigin, std::array{traced});
    return *stops_;
  }

  std::vector<std::string> found_in(Kind kind, Nanos start, Nanos end, ThreadId thread = kWorker) {
    std::vector<Overlay> parts;
    (stops_ ? stops_.value() : begin())
        .find_in({start * kMillisecond, end * kMillisecond, kind,
                  kind == Kind::running || kind == Kind::runnable, thread},
                 parts);
    std::vector<std::string> words;
    words.reserve(parts.size());
    for (const Overlay& part : parts)
      words.push_back(
          fmt::format("{} {}-{}", name_of(part.kind), part.start / kMillisecond, part.end / kMillisecond));
    return words;
  }

  // Serves a request every 10 ms until a freeze from 200 to 300 ms, and then these. Returns their durations.
  std::vector<Nanos> durations_after_freeze(const std::vector<std::pair<Nanos, Nanos>>& microseconds) {
    stop(Kind::frozen, ThreadId::none, 200, 300);
    StoppedArrivals arrivals(*this, begin(), true);
    const auto serve = [&](Nanos start, Nanos end) {
      const Request request{.start = start, .end = end};
      arrivals.offer(request);
      arrivals.wanted_timeline()->places = {0};
      arrivals.take(request, {{{start, end, 0, 1}}, {{.kind = Kind::running}}, {kForever}}, {});
    };
    for (Nanos start = 0; start < 200 * kMillisecond; start += 10 * kMillisecond)
      serve(start, start + 10 * kMillisecond);
    durations_.clear();
    for (const auto& [start, end] : microseconds) serve(start * kMicrosecond, end * kMicrosecond);
    return durations_;
  }

  HostEvidence evidence{
      .from = kOrigin, .until = kOrigin + 10 * kSecond, .sees_cgroup = true, .threads = {kWorker}};
  Warnings warnings;

 private:
  [[nodiscard]] std::optional<Hog> hog(Nanos /*start*/, Nanos /*end*/) const override { return std::nullopt; }
  bool offer(const Request& /*request*/) override { return true; }
  RequestTimeline* wanted_timeline() override { return &(timeline_ = {}); }
  void take(const Request& request, const Path& path, std::vector<Annotation> /*annotations*/) override {
    EXPECT_TRUE(path.tiles(request.start, request.end));
    EXPECT_EQ(timeline_.places.size(), path.segments.size());
    EXPECT_TRUE(request.unseen == 0 || !timeline_.pauses.empty());
    durations_.push_back(request.duration() / kMillisecond);
  }

  StackTable stacks_;
  std::optional<Stops> stops_;
  RequestTimeline timeline_;
  std::vector<Nanos> durations_;
};

TEST_F(HostStops, AStopOfTheProcessTakesRunningTimeAndTheWaitsThatItDelayed) {
  stop(Kind::throttled, ThreadId::none, 30, 100);
  EXPECT_THAT(found_in(Kind::running, 29, 101), ElementsAre("throttled 30-100"));
  EXPECT_THAT(found_in(Kind::sleep, 29, 103), ElementsAre("throttled 30-100"));
  EXPECT_THAT(found_in(Kind::network, 29, 150), IsEmpty()) << "it would have lasted as long without the stop";
  EXPECT_THAT(found_in(Kind::running, 28, 33), IsEmpty()) << "another CPU still had some of the quota";
}

TEST_F(HostStops, AThreadsStopTouchesOnlyWhatThatThreadRanOrEnded) {
  stop(Kind::preempted, kWorker, 10, 30);
  EXPECT_THAT(found_in(Kind::running, 0, 50), ElementsAre("preempted 10-30"));
  EXPECT_THAT(found_in(Kind::syscall, 0, 50), ElementsAre("preempted 10-30"));
  EXPECT_THAT(found_in(Kind::sleep, 20, 31), ElementsAre("preempted 20-30"));
  EXPECT_THAT(found_in(Kind::sleep, 0, 50), IsEmpty());
  EXPECT_THAT(found_in(Kind::running, 0, 50, ThreadId{8}), IsEmpty());
}

TEST_F(HostStops, WhatIsReadyWhileNothingRunsWaitsForTheStoppedThread) {
  stop(Kind::preempted, kWorker, 10, 70);
  stop(Kind::preempted, kWorker, 100, 160);
  Stops& stops = begin();
  for (const Nanos time : {9, 71, 90, 109, 128, 147, 166})
    if (stops.note_event(time * kMillisecond)) stops.note_nothing_ran();
  EXPECT_THAT(found_in(Kind::runnable, 20, 72, ThreadId::none), ElementsAre("preempted 20-70"));
  EXPECT_THAT(found_in(Kind::sleep, 20, 72, ThreadId::none), IsEmpty());
  EXPECT_THAT(found_in(Kind::runnable, 95, 166, ThreadId::none), IsEmpty())
      << "other goroutines were running";
}

TEST_F(HostStops, ACountedWaitGoesToTheOneStateThatCanHoldIt) {
  stop(Kind::preempted, kWorker, 60, 119, 40, 5);
  EXPECT_THAT(found_in(Kind::running, 64, 105), ElementsAre("preempted 65-105"));
  EXPECT_THAT(found_in(Kind::running, 110, 111), IsEmpty());
}

TEST_F(HostStops, CountedWaitsAreSharedAmongLikeStates) {
  stop(Kind::preempted, kWorker, 94, 119, 6, 12);
  EXPECT_THAT(found_in(Kind::running, 100, 106), ElementsAre("preempted 104-106"));
  EXPECT_THAT(found_in(Kind::network, 100, 118), IsEmpty());
}

TEST_F(HostStops, OverlappingStopsAreNotChargedTwice) {
  stop(Kind::throttled, ThreadId::none, 40, 100);
  stop(Kind::preempted, kWorker, 35, 104);
  EXPECT_THAT(found_in(Kind::running, 30, 110),
              ElementsAre("preempted 100-104", "throttled 40-100", "preempted 35-40"));
}

TEST_F(HostStops, PagingTakesOnlyTimeThatCannotHaveBeenWork) {
  stop(Kind::paging, kWorker, 0, 19, 7, 12);
  EXPECT_THAT(found_in(Kind::running, 2, 14), IsEmpty());
  EXPECT_THAT(found_in(Kind::running, 1, 18), ElementsAre("paging 13-18"));
  EXPECT_THAT(found_in(Kind::sleep, 0, 19), IsEmpty());
}

TEST_F(HostStops, ALiveFeedGivesEachStopOnce) {
  evidence.until = kOrigin + kSecond;
  stop(Kind::throttled, ThreadId::none, 900, 950);
  Stops& stops = begin();
  stop(Kind::throttled, ThreadId::none, 960, 999);
  evidence.until += kSecond;
  stops.catch_up();
  EXPECT_EQ(stops.report(0, 2 * kSecond, false, warnings).throttled, 89 * kMillisecond);
  EXPECT_THAT(warnings.entries(), IsEmpty());
}

TEST_F(HostStops, EvidenceOfAnotherProcessIsLeftOut) {
  stop(Kind::throttled, ThreadId::none, 30, 100);
  EXPECT_EQ(begin(ThreadId{99}).report(0, kSecond, true, warnings).level, HostLevel::samples);
  EXPECT_TRUE(warnings.has(Warning::host_evidence_unusable));
  EXPECT_THAT(found_in(Kind::running, 29, 101), IsEmpty());
}

TEST_F(HostStops, EvidenceOfAnotherTimeClearsNoCode) {
  evidence.from += 60 * kSecond;
  evidence.until += 60 * kSecond;
  EXPECT_EQ(begin().report(0, 10 * kSecond, false, warnings).level, HostLevel::none);
  EXPECT_TRUE(warnings.has(Warning::host_evidence_unusable));
}

TEST_F(HostStops, RequestsThatComeAllAtOnceAfterAStopHaveQueuedInIt) {
  EXPECT_THAT(durations_after_freeze(
                  {{300'100, 301'000}, {300'100, 302'000}, {300'100, 303'000}, {350'000, 351'000}}),
              ElementsAre(96, 87, 78, 1));
}

TEST_F(HostStops, AClientThatWaitsForEachAnswerHasQueuedOnlyOnce) {
  EXPECT_THAT(durations_after_freeze({{300'100, 301'000}, {301'100, 302'100}, {302'200, 303'200}}),
              ElementsAre(96, 1, 1));
}

TEST_F(HostStops, ABeatThatNoCgroupExplainsIsNotCalledThrottling) {
  Stops& stops = begin();
  for (Nanos end = 100 * kMillisecond; end <= 400 * kMillisecond; end += 100 * kMillisecond) {
    for (const Nanos time : {end - 15 * kMillisecond, end}) stops.note_event(time);
    stops.note_missed_sample(end - 15 * kMillisecond, end);
  }
  EXPECT_THAT(found_in(Kind::running, 384, 401), ElementsAre("off_cpu 385-400"));
}

bool has_beat(const std::vector<double>& milliseconds) {
  QuotaRhythm rhythm;
  for (const double each : milliseconds) rhythm.add_stall(static_cast<Nanos>(each * kMillisecond));
  return rhythm.is_on_beat(static_cast<Nanos>(milliseconds.back() * kMillisecond) + kUsualQuotaPeriod);
}

TEST(QuotaRhythm, NeedsStallsThatEndWithThePeriods) {
  EXPECT_TRUE(has_beat({99.5, 200.4, 499.8, 563, 700.1}));
  EXPECT_FALSE(has_beat({99.5, 200.4, 499.8})) << "too few";
  EXPECT_FALSE(has_beat({37, 152, 271, 389, 412, 560})) << "no beat";
  EXPECT_FALSE(has_beat({37, 537, 1037, 1537, 2037})) << "the beat of some timer";
}

}  // namespace
}  // namespace longpole
