// Ranks a caller's requests whose calls, and whose callee's requests, are given step by step.
#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "analysis/downstream/path_splicer.h"
#include "analysis/latency/endpoint_ranking.h"
#include "output/words/finding_words.h"

namespace longpole {
namespace {

using testing::HasSubstr;

class RankingAcrossServices : public testing::Test {
 protected:
  // What the callee's request does. With a twin, another client's request comes and goes with it, and does
  // that.
  struct Call {
    std::string frames;
    Nanos time = kMillisecond;
    std::string twin;
    int times = 1;
    bool is_by_holder = false;  // Another goroutine makes it, while the request waits for its lock.
    Nanos own_work = 0;         // The caller computes this long afterwards.
  };

  void add(int count, const Call& call) { calls_.insert(calls_.end(), count, call); }

  const LatencyReport& rank(TrafficSurvey::Limits limits = {}) {
    std::ranges::shuffle(calls_,
                         std::mt19937(1));  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same on every run.
    std::vector<SurveyedService> services;
    for (const char* name : {"front", "tax"}) {
      auto survey = std::make_unique<TrafficSurvey>(id_at<ServiceId>(services.size()),
                                                    std::vector<std::string>(), limits);
      survey->begin_recording();
      play(services.empty(), survey->stacks(), *survey);
      survey->end_recording(catalog_, {});
      services.push_back({{name, name, &kUnknownRuntime}, std::move(survey)});
    }
    const ServiceGraph graph(std::move(services));
    PathSplicer splicer(graph, stacks_, collector_);
    play(true, stacks_, splicer);
    report_ = rank_endpoints(collector_, catalog_, std::nullopt, warnings_);
    report_.downstream = graph.report();
    return report_;
  }

  const Cause& first_cause(TrafficSurvey::Limits limits = {}) {
    return rank(limits).endpoints.at(0).causes.at(0);
  }
  WordedFinding finding() { return word_finding(report_, {}, stacks_); }

 private:
  static StackId intern(StackTable& stacks, const std::string& frames) {
    StackId stack{};
    std::istringstream names(frames);
    for (std::string name; names >> name;)
      stack = stacks.intern({stack, stacks.intern_function(name, "", Owner::user)});
    return stack;
  }

  static void add_segment(Path& path, Nanos start, Nanos end, const std::vector<Link>& chain,
                          std::uint32_t calls = 0) {
    path.segments.push_back({start, end, static_cast<std::uint32_t>(path.links.size()),
                             static_cast<std::uint32_t>(chain.size()), 0, calls});
    path.links.insert(path.links.end(), chain.begin(), chain.end());
  }

  static void send(RequestSink& sink, const Path& path, std::uint64_t id) {
    const Request request{.id = {id}, .start = path.segments.front().start, .end = path.segments.back().end};
    for (const OutgoingCall& call : path.calls) sink.take_call(call);
    if (sink.offer(request)) sink.take(request, path, {});
  }

  void play(bool is_caller, StackTable& stacks, RequestSink& sink) {
    constexpr Nanos kTransit = 50 * kMicrosecond;
    std::mt19937 gaps(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp): both services must see the same times.
    std::uint64_t id = 0;
    Nanos now = 0;
    sink.set_origin(0);
    for (const Call& call : calls_) {
      now += static_cast<Nanos>(gaps() % (20 * kMillisecond));
      Path own{.slacks = {kForever}};
      for (int turn = 0; turn < call.times; ++turn) {
        const Nanos end = now + call.time + 2 * kTransit;
        std::vector<Link> chain{{.kind = Kind::network,
                                 .wait_on = WaitOn::http_response,
                                 .stack = intern(stacks, "serve loadTax")}};
        own.calls.push_back({now, end, now, end, chain.back().stack});
        if (call.is_by_holder) {
          chain.front().role = Role::waited_for;
          chain.insert(chain.begin(),
                       {.kind = Kind::lock, .wait_on = WaitOn::mutex, .stack = intern(stacks, "serve")});
        }
        add_segment(own, now, end, chain, 1);
        for (const std::string& frames : {call.frames, call.twin}) {
          if (is_caller || frames.empty()) continue;
          Path served{.slacks = {kForever}};
          add_segment(served, now + kTransit, end - kTransit,
                      {{.kind = Kind::sleep, .stack = intern(stacks, frames)}}, 1);
          send(sink, served, ++id);
        }
        now = end;
      }
      if (call.own_work > 0)
        add_segment(own, now, now + call.own_work,
                    {{.kind = Kind::running, .stack = intern(stacks, "serve render")}});
      if (is_caller) send(sink, own, ++id);
      now += call.own_work;
    }
    sink.end_stretch(0, now + kSecond);
  }

  std::vector<Call> calls_;
  RequestCatalog catalog_{{{"GET /", true}}};
  StackTable stacks_;
  Warnings warnings_;
  LatencyCollector collector_{stacks_, warnings_};
  LatencyReport report_;
};

constexpr Nanos kSlow = 80 * kMillisecond;

TEST_F(RankingAcrossServices, TheCalleesFunctionIsNamedThoughTheCallerHasOneOfThatName) {
  add(290, {"serve lookUp"});
  add(10, {"serve loadTax", kSlow});
  const Cause& cause = first_cause();
  EXPECT_EQ(cause.blame.function, "loadTax");
  EXPECT_EQ(cause.blame.kind, Kind::sleep);
  EXPECT_EQ(cause.blame.service(), ServiceId{1});
  EXPECT_DOUBLE_EQ(cause.blame.calls.slow, 1);
  EXPECT_LT(cause.p99_without, 3 * kMillisecond);
  EXPECT_THAT(finding().text, HasSubstr("loadTax calls tax, where loadTax waits for a timer"));
}

TEST_F(RankingAcrossServices, ALoopOfCallsIsTheCallersFault) {
  add(290, {"serve lookUp"});
  add(10, {.frames = "serve lookUp", .times = 40});
  const Cause& cause = first_cause();
  EXPECT_EQ(cause.blame.service(), ServiceId::own);
  EXPECT_TRUE(cause.blame.calls.are_many);
  EXPECT_EQ(cause.blame.calls.most, 40);
}

TEST_F(RankingAcrossServices, ACallInDoubtBetweenUnlikeRequestsIsNotFollowed) {
  add(290, {"serve lookUp"});
  add(10, {"serve refresh", kSlow, "serve export"});
  const Cause& cause = first_cause();
  EXPECT_EQ(cause.blame.service(), ServiceId::own);
  EXPECT_EQ(cause.blame.wait_on, WaitOn::http_response);
  EXPECT_THAT(finding().next, HasSubstr("Run longpole latency on tax"));
}

TEST_F(RankingAcrossServices, WhatEveryPossibleRequestDidIsNotInDoubt) {
  add(290, {"serve lookUp"});
  add(10, {"serve refresh", kSlow, "serve refresh"});
  const Cause& cause = first_cause();
  EXPECT_EQ(cause.blame.function, "refresh");
  EXPECT_TRUE(cause.blame.chain.back().is_of_several);
}

TEST_F(RankingAcrossServices, ASteadyCallThatIsFollowedOnlyInSlowRequestsIsNoExcess) {
  add(290, {"serve lookUp", kSlow, "serve export"});
  add(10, {.frames = "serve lookUp", .time = kSlow, .own_work = kSlow / 2});
  const std::vector<Cause>& causes = rank().endpoints.at(0).causes;
  ASSERT_EQ(causes.size(), 1);
  EXPECT_EQ(causes.front().blame.function, "render");
}

TEST_F(RankingAcrossServices, SlowRequestsAreStillFollowedOnceTheCalleesPathsHaveFilledTheirRoom) {
  add(980, {"serve lookUp"});
  add(20, {"serve refresh", kSlow});
  const Cause& cause = first_cause({.segments = 100});
  EXPECT_EQ(cause.blame.function, "refresh");
  EXPECT_GT(cause.share, 0.99);
}

TEST_F(RankingAcrossServices, AHolderThatIsUsuallyBriefLeadsOnToItsCallee) {
  add(290, {"serve lookUp"});
  add(10, {.frames = "serve refresh", .time = kSlow, .is_by_holder = true});
  EXPECT_EQ(first_cause().blame.function, "refresh");
}

TEST_F(RankingAcrossServices, AHolderWhoseCallIsAlwaysSlowIsToBlameItself) {
  add(290, {"serve lookUp", kSlow});
  add(10, {.frames = "serve lookUp", .time = kSlow, .times = 2, .is_by_holder = true});
  const Blame& blame = first_cause().blame;
  EXPECT_EQ(blame.service(), ServiceId::own);
  EXPECT_TRUE(blame.hold);
}

}  // namespace
}  // namespace longpole
