// Matches simulated calls, whose true requests are known.
#include "analysis/downstream/call_matcher.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <random>

namespace longpole {
namespace {

class CallMatching : public testing::Test {
 protected:
  static constexpr Nanos kLength = 2 * kSecond;

  struct Traffic {
    double per_second = 300;
    Nanos work = 2 * kMillisecond;
    Nanos jitter = 40 * kMicrosecond;  // The mean delay each way.
    std::uint32_t site = 0;
    bool is_recorded = true;  // Whether its callee is the one that is given.
    bool has_ids = false;
    bool is_on_a_beat = false;
  };
  struct Tally {
    int calls = 0;
    int matched = 0;
    int wrong = 0;
    int elsewhere = 0;
  };

  Nanos draw(double mean) { return static_cast<Nanos>(std::exponential_distribution(1 / mean)(random_)); }

  // `alter` may change each call, or its request.
  void add_calls(const Traffic& traffic, const std::function<void(SentCall&, IncomingRequest&)>& alter = {}) {
    const double gap = kSecond / traffic.per_second;
    const auto jitter = static_cast<double>(traffic.jitter);
    for (Nanos time = 0;
         (time += traffic.is_on_a_beat ? static_cast<Nanos>(gap) : draw(gap) + 1) < kLength;) {
      const Nanos sent = time + draw(jitter);
      const Nanos start = sent + draw(jitter);
      IncomingRequest request{
          start, start + traffic.work + draw(jitter), 0, {static_cast<std::uint64_t>(sent)}};
      SentCall call{sent, sent, request.end + draw(jitter), 0, traffic.site};
      if (traffic.has_ids) call.trace = request.trace = request.id.subject;
      if (alter) alter(call, request);
      if (traffic.site < caller_.sites.size()) caller_.calls.push_back(call);
      if (traffic.is_recorded) callee_.requests.push_back(request);
    }
  }

  void add_other_clients(Traffic traffic) {
    traffic.site = 2;
    add_calls(traffic);
  }

  void set_callees_clock(Nanos offset, double drift = 0) {
    const auto moved = [&](Nanos time) {
      return time + offset + static_cast<Nanos>(drift * static_cast<double>(time));
    };
    for (IncomingRequest& each : callee_.requests)
      std::tie(each.start, each.end) = std::pair(moved(each.start), moved(each.end));
    callee_.windows = {{moved(0), moved(kLength + kSecond)}};
  }

  const CallMatcher& match() {
    std::ranges::sort(caller_.calls, {}, &SentCall::began);
    std::ranges::sort(callee_.requests, {}, &IncomingRequest::start);
    return matchers_.emplace_back(std::vector<const TrafficLog*>{&caller_, &callee_});
  }

  void count(Tally& tally, const SentCall& call, const CallMatch& found) const {
    ++tally.calls;
    tally.elsewhere += found.outcome == CallMatch::Outcome::elsewhere ? 1 : 0;
    if (found.outcome != CallMatch::Outcome::matched) return;
    ++tally.matched;
    tally.wrong +=
        callee_.requests[found.request].id.subject == static_cast<std::uint64_t>(call.began) ? 0 : 1;
  }

  Tally tally(const std::function<bool(const SentCall&)>& counts = {}) {
    const CallMatcher& matcher = match();
    Tally all;
    for (std::size_t index = 0; index < caller_.calls.size(); ++index) {
      if (!counts || counts(caller_.calls[index]))
        count(all, caller_.calls[index], matcher.matches_of(0)[index]);
    }
    return all;
  }

  static void expect_mostly_matched(const Tally& all, double share) {
    EXPECT_GT(all.calls, 0);
    EXPECT_GE(all.matched, share * all.calls);
    EXPECT_LT(100 * all.wrong, all.matched);
  }

  static bool is_slow(const SentCall& call) { return call.duration() > 40 * kMillisecond; }

  TrafficLog& caller() { return caller_; }
  TrafficLog& callee() { return callee_; }

 private:
  std::mt19937_64 random_{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same traffic on every run.
  // Its origin says nothing of the callee's.
  TrafficLog caller_{.origin = 1000 * kSecond, .windows = {{0, kLength + kSecond}}, .sites = {{1}, {2}}};
  TrafficLog callee_{.service = ServiceId{1}, .windows = {{0, kLength + kSecond}}, .endpoints = {"GET /tax"}};
  std::deque<CallMatcher> matchers_;
};

TEST_F(CallMatching, RequestsOfOneLengthAreToldApartAmongOtherClientsWhateverTheClock) {
  add_calls({500});
  add_other_clients({500});
  const Tally together = tally();
  expect_mostly_matched(together, 0.75);
  set_callees_clock(-61 * kSecond - 12345);
  const Tally apart = tally();
  EXPECT_EQ(apart.matched, together.matched);
  EXPECT_EQ(apart.wrong, together.wrong);
}

TEST_F(CallMatching, AClockThatRunsFastIsFollowed) {
  add_calls({300});
  add_other_clients({300});
  set_callees_clock(kSecond, 300e-6);
  expect_mostly_matched(tally(), 0.8);
  EXPECT_NEAR(match().callees_of(0).front().fit.drift, 300e-6, 30e-6);
}

TEST_F(CallMatching, WhereTimesCannotTellFewAreFollowedUnlessTheyHaveTraceIds) {
  const Traffic blurred{.per_second = 400, .jitter = kMillisecond, .has_ids = true};
  add_calls(blurred);
  add_other_clients(blurred);
  const Tally by_id = tally();
  expect_mostly_matched(by_id, 0.99);
  EXPECT_EQ(by_id.wrong, 0);

  for (SentCall& call : caller().calls) call.trace = 0;
  const Tally by_time = tally();
  EXPECT_LT(by_time.matched, by_id.matched / 2);
  EXPECT_LE(by_time.wrong, 1);
}

TEST_F(CallMatching, IdsThatAProxyReplacedLeaveItToTime) {
  add_calls({.has_ids = true},
            [](SentCall& /*call*/, IncomingRequest& request) { request.trace += kSecond * kSecond; });
  expect_mostly_matched(tally(), 0.9);
}

TEST_F(CallMatching, ASitesCallsToAnotherServiceAreNotMatched) {
  add_calls({});
  add_calls({.site = 1, .is_recorded = false});
  add_other_clients({});
  const Tally others = tally([](const SentCall& call) { return call.site == 1; });
  EXPECT_EQ(others.matched, 0);
  EXPECT_GT(others.elsewhere, 0.95 * others.calls);
}

TEST_F(CallMatching, TheSlowCallsToAReplicaThatIsNotGivenAreNotCalledTransit) {
  add_calls({150});
  add_calls({.per_second = 130, .is_recorded = false});
  add_calls({.per_second = 20, .work = 80 * kMillisecond, .is_recorded = false});
  add_other_clients({});
  const CallMatcher& matcher = match();
  int slow = 0;
  int in_callee = 0;
  for (std::size_t index = 0; index < caller().calls.size(); ++index) {
    slow += is_slow(caller().calls[index]) ? 1 : 0;
    in_callee += is_slow(caller().calls[index]) && matcher.matches_of(0)[index].has_callee() ? 1 : 0;
  }
  EXPECT_GT(slow, 20);
  EXPECT_LE(in_callee, slow / 10);
}

TEST_F(CallMatching, ACallThatTimedOutLeadsToTheRequestThatWentOn) {
  add_calls({});
  add_calls({.per_second = 15, .work = 400 * kMillisecond}, [](SentCall& call, IncomingRequest& /*request*/) {
    call.answered = call.sent + 100 * kMillisecond;
  });
  add_other_clients({100});
  expect_mostly_matched(tally(is_slow), 0.8);
}

TEST_F(CallMatching, ACallThatArrivesInItsCalleesPauseIsNotInTransit) {
  const ProcessPause pause{kSecond, kSecond + 100 * kMillisecond};
  callee().pauses = {pause};
  const auto hold_up = [&](SentCall& call, IncomingRequest& request) {
    if (request.start < pause.start || request.start > pause.end) return;
    const Nanos delay = pause.end - request.start + draw(kMillisecond);
    for (Nanos* time : {&request.start, &request.end, &call.answered}) *time += delay;
  };
  add_calls({}, hold_up);
  add_calls({.site = 2}, hold_up);
  const CallMatcher& matcher = match();
  int slow = 0;
  for (std::size_t index = 0; index < caller().calls.size(); ++index) {
    slow += is_slow(caller().calls[index]) ? 1 : 0;
    EXPECT_TRUE(!is_slow(caller().calls[index]) || matcher.matches_of(0)[index].pause != nullptr);
  }
  EXPECT_GT(slow, 10);
}

TEST_F(CallMatching, TrafficOnTheSameBeatAtAnotherTimeIsNoMatch) {
  add_calls({.is_recorded = false, .is_on_a_beat = true});
  add_other_clients({.is_on_a_beat = true});
  EXPECT_TRUE(match().callees_of(0).empty());
}

TEST_F(CallMatching, TheRequestThatEnclosesACallIsItsCallersAndNotItsCallee) {
  add_calls({}, [](SentCall& call, IncomingRequest& request) {
    request.start = call.sent - 300 * kMicrosecond;
    request.end = call.answered + 100 * kMicrosecond;
  });
  EXPECT_TRUE(match().callees_of(0).empty());
}

TEST_F(CallMatching, ACallThatTheLogLacksIsMatchedAlone) {
  add_calls({});
  add_other_clients({100});
  std::vector<SentCall> later;
  std::erase_if(caller().calls, [&](const SentCall& call) {
    if (call.sent > kLength / 2) later.push_back(call);
    return call.sent > kLength / 2;
  });
  StackTable stacks;
  const OutgoingCall of_site{.text = stacks.intern_text("tax/rates")};
  caller().sites[0].key = site_key_of(of_site, stacks);
  const CallMatcher& matcher = match();
  Tally alone;
  for (const SentCall& call : later)
    count(alone, call,
          matcher.match(0, {call.began, call.answered, call.sent, call.answered, {}, of_site.text}, false,
                        stacks));
  expect_mostly_matched(alone, 0.75);
}

TEST_F(CallMatching, ACallWhileItsCalleeWasNotRecordedIsNeitherMatchedNorMissing) {
  add_calls({});
  std::erase_if(callee().requests, [](const IncomingRequest& request) { return request.end > kLength / 2; });
  callee().windows = {{0, kLength / 2}};
  const CallMatch last = match().matches_of(0).back();
  EXPECT_EQ(last.outcome, CallMatch::Outcome::to_callee);
  EXPECT_FALSE(last.is_covered);
}

}  // namespace
}  // namespace longpole
