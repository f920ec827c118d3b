// Which call is blamed in layered code, and what the finding says of it.
#include <gmock/gmock.h>

#include "support/ranked_requests.h"

namespace longpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Findings : public RankedRequests {
 protected:
  static Step calls(const std::string& frames, double milliseconds, std::uint32_t count = 1) {
    return {.kind = Kind::network,
            .frames = frames + " libRead",
            .time = static_cast<Nanos>(milliseconds * kMillisecond),
            .wait_on = WaitOn::http_response,
            .calls = count};
  }

  static Step behind(Step holder, WaitOn held, const std::string& release) {
    holder.waiter = "serve find query libPool";
    holder.held = held;
    holder.release = release;
    return holder;
  }

  const Step profile_ = calls("serve loadProfile get send", 3);
};

TEST_F(Findings, NameTheCallerOfASharedClientAndListTheHelpersUnderIt) {
  add(970, {profile_, calls("serve checkout loadTax get send", 1)});
  add(30, {profile_, calls("serve checkout loadTax get send", 61)});
  const WordedFinding found = finding();
  EXPECT_EQ(found.function, "loadTax");
  EXPECT_EQ(
      found.text,
      "A slow request to GET / (p99 64.0 ms) loses 60.0 ms because loadTax waits for an HTTP response.");
  EXPECT_THAT(names(found.blame->callers), ElementsAre("serve", "checkout"));
  EXPECT_THAT(names(found.blame->via), ElementsAre("get", "send"));
}

TEST_F(Findings, NameAHelperThatIsSlowForAllItsCallersAndTellItOnce) {
  const EndpointId other = endpoint("GET /other");
  for (const auto& [id, caller] : {std::pair(EndpointId{}, "serve list"), std::pair(other, "show page")}) {
    add(970, {profile_, calls(caller + std::string(" checkSession get send"), 1)}, id);
    add(30, {profile_, calls(caller + std::string(" checkSession get send"), 61)}, id);
  }
  EXPECT_EQ(finding().function, "checkSession");
  EXPECT_THAT(finding().text,
              HasSubstr("as it does for its other callers; the same cause hurts GET /other."));
}

TEST_F(Findings, DoNotTakeACallerThatIsAlwaysSlowAsProofAgainstTheHelper) {
  add(970, {profile_});
  add(30, {profile_, calls("serve loadOffers get send", 60)});
  add(200, {calls("export loadAll get send", 80)}, endpoint("GET /export"));
  EXPECT_EQ(finding().function, "loadOffers");
}

TEST_F(Findings, KeepACallbackThatOnlyOneCallerGivesToASharedWrapper) {
  add(970, {calls("serve cached loadPrices get", 2), calls("serve sidebar cached loadMenu get", 2)});
  add(30, {calls("serve cached loadPrices get", 60), calls("serve sidebar cached loadMenu get", 2)});
  EXPECT_EQ(finding().function, "loadPrices");
}

TEST_F(Findings, CountAClosureAsItsFunctionAndItsRetriesAsOneCause) {
  const Step user = calls("serve loadUser attempts loadUser.func1 get", 3);
  const std::string charge = "serve charge attempts charge.func1 get";
  add(970, {user, calls(charge, 2)});
  add(30, {user,
           calls(charge, 4, 2),
           {.kind = Kind::sleep,
            .frames = "serve charge attempts libSleep",
            .time = 50 * kMillisecond,
            .wait_on = WaitOn::timer,
            .calls = 1}});
  const EndpointLatency result = worst();
  ASSERT_EQ(result.causes.size(), 1);
  EXPECT_EQ(result.causes[0].blame.function, "charge");
  EXPECT_EQ(result.causes[0].blame.wait_on, WaitOn::retry_backoff);
  EXPECT_EQ(result.causes[0].excess, 52 * kMillisecond);
}

TEST_F(Findings, AddAFasterEndpointWhoseTimeIsOfItsOwnMaking) {
  add(200, {calls("serve askPartner get send", 70)});
  add(200,
      {profile_,
       {.kind = Kind::syscall,
        .frames = "search audit libSync",
        .time = 15 * kMillisecond,
        .wait_on = WaitOn::disk_sync}},
      endpoint("GET /search"));
  add(200, {calls("list loadRows get send", 30)}, endpoint("GET /list"));
  const WordedFinding found = finding();
  EXPECT_EQ(found.function, "askPartner");
  EXPECT_THAT(found.text,
              HasSubstr("GET /search takes 18.0 ms, and for 83% of that audit syncs a file to disk."));
  EXPECT_THAT(found.next, HasSubstr("To speed up GET /search: Sync less data"));
}

TEST_F(Findings, PassOverPlumbingThatOnlyOneCallerUses) {
  add(970, {profile_});
  add(30, {profile_, calls("serve accrue App.Database.Execute App.DbSession.Run", 60)});
  EXPECT_EQ(finding().function, "accrue");
}

TEST_F(Findings, NameASharedCallThatStandsOutThoughItIsShort) {
  const std::string token = " token get send";
  add(200, {profile_, calls("serve limits get send", 2), calls("serve limits" + token, 18)});
  add(200, {calls("pay submit get send", 2), calls("pay submit" + token, 18)}, endpoint("POST /pay"));
  EXPECT_EQ(finding().function, "token");
}

TEST_F(Findings, CallASmallTailNoFaultAndPutTheWorkOfEveryRequestBeforeIt) {
  add(970, {profile_});
  add(30, {profile_, calls("serve suggest get send", 16)});
  EXPECT_EQ(finding().function, "suggest");
  EXPECT_THAT(finding().next, HasSubstr("no fault if a p99 of 19.0 ms is normal"));
  add(70, {{.kind = Kind::running, .frames = "search patterns", .time = 16 * kMillisecond}},
      endpoint("GET /search"));
  EXPECT_EQ(finding().function, "patterns");
  add(200, {calls("play license get send", 30)}, endpoint("GET /play"));
  EXPECT_EQ(finding().function, "patterns");
  EXPECT_THAT(finding().text, HasSubstr("a typical request to GET /play takes 30.0 ms"));
}

TEST_F(Findings, TellManyFastCallsFromOneSlowOne) {
  add(970, {profile_, calls("serve loadItems get send", 4.8, 2)});
  add(30, {profile_, calls("serve loadItems get send", 144, 60)});
  EXPECT_THAT(finding().text, HasSubstr("60 calls of 2.40 ms to get from loadItems, against 2"));
  EXPECT_THAT(finding().next, HasSubstr("one call for all the items"));
}

TEST_F(Findings, DoNotCallAsManyCallsAsEverALoop) {
  add(970, {profile_, calls("serve loadItems get send", 8, 8)});
  add(30, {profile_, calls("serve loadItems get send", 80, 8)});
  EXPECT_THAT(finding().text, HasSubstr("loadItems waits for an HTTP response"));
}

TEST_F(Findings, NameTheLoopAroundTwoCallsPerItem) {
  const auto items = [](std::uint32_t count) {
    return std::vector{calls("serve enrich loadPrice get", count, count),
                       calls("serve enrich loadStock get", count, count)};
  };
  add(970, items(2));
  add(30, items(40));
  EXPECT_THAT(finding().text, HasSubstr("80 calls of 1.00 ms"));
  EXPECT_EQ(finding().function, "enrich");
}

TEST_F(Findings, PreferAnEndpointThatIsAlwaysSlowToAnothersJitter) {
  add(970, {profile_});
  add(30, {profile_, calls("serve loadBanner get send", 9)});
  add(200, {calls("report loadProfile get send", 3), calls("report rank get send", 197)},
      endpoint("GET /report"));
  const WordedFinding found = finding();
  EXPECT_EQ(found.finding.basis, LatencyFinding::Basis::typical);
  EXPECT_EQ(found.function, "rank");
  EXPECT_THAT(found.text, HasSubstr("GET /report, the slowest endpoint, takes 200 ms"));
  EXPECT_THAT(found.next, HasSubstr("no fault"));
}

TEST_F(Findings, NameACallThatASharedClientMakesThroughItself) {
  const auto with_token = [](const std::string& caller) {
    return std::vector{calls(caller + " get send authorize fetchToken get send", 40),
                       calls(caller + " get send", 3)};
  };
  add(200, with_token("serve loadUser"));
  add(200, with_token("search loadOffers"), endpoint("GET /search"));
  EXPECT_EQ(finding().function, "fetchToken");
  EXPECT_THAT(finding().text, HasSubstr("the same goes for GET /search"));
}

TEST_F(Findings, LeadWithTheAvoidableOfTwoLargeParts) {
  add(200, {calls("serve pay", 14),
            {.kind = Kind::syscall,
             .frames = "serve audit libSync",
             .time = 13 * kMillisecond,
             .wait_on = WaitOn::disk_sync}});
  EXPECT_EQ(finding().function, "audit");
  EXPECT_EQ(worst().typical.at(0).blame.function, "pay");
}

TEST_F(Findings, SayThatTheyCouldNotLookForATail) {
  add(40, {profile_});
  EXPECT_THAT(finding().next, HasSubstr("record 100 requests or more"));
}

TEST_F(Findings, NameTheCodeThatKeptAConnectionAndNotTheCallThatItMade) {
  const Step own = calls("serve find query", 2);
  add(970, {own});
  add(30, {behind(calls("job settle charge", 60), WaitOn::db_pool, "job settle libClose"), own});
  const WordedFinding found = finding();
  EXPECT_EQ(found.function, "settle");
  EXPECT_THAT(found.text, HasSubstr("a database connection that settle, in a background job, holds"));
}

TEST_F(Findings, NameTheJobThatLeavesRequestsToQueueForWhatIsLeftOfAPool) {
  const Step own = calls("serve find query", 12);
  add(900, {own});
  add(100, {behind(calls("job export query", 50), WaitOn::db_pool, "job export query libPut"),
            behind(calls("serve find query", 150), WaitOn::db_pool, "serve find query libPut"), own});
  EXPECT_EQ(finding().function, "export");
  EXPECT_EQ(worst().causes.at(0).p99_without, 12 * kMillisecond);
}

TEST_F(Findings, DoNotCallAnotherRequestABackgroundJob) {
  add(970, {profile_});
  add(30, {behind(calls("admin reindex", 60), WaitOn::mutex, "admin reindex libUnlock")});
  add(3, {calls("admin reindex", 60)}, endpoint("POST /admin"));
  EXPECT_EQ(finding().function, "reindex");
  EXPECT_FALSE(worst().causes.at(0).blame.hold.value().is_background);
}

TEST_F(Findings, NameNoFunctionForAWaitWhoseHolderWasNotSeen) {
  add(970, {profile_});
  add(30, {{.kind = Kind::lock,
            .frames = "serve find libLock",
            .time = 60 * kMillisecond,
            .wait_on = WaitOn::mutex}});
  EXPECT_EQ(finding().function, "");
  EXPECT_THAT(finding().text, HasSubstr("find waits for a lock, whose holder the recording does not show"));
}

TEST_F(Findings, NameNoFunctionWhereTwoCannotBeToldApart) {
  add(970, {profile_});
  add(30, {profile_, calls("serve Handle? get send", 60)});
  EXPECT_EQ(finding().function, "");
  EXPECT_THAT(finding().next, HasSubstr("a stack shows which method"));
  EXPECT_TRUE(warnings().has(Warning::names_clash));
}

TEST_F(Findings, NameNoFunctionWhereTheStackIsCutAboveAHelper) {
  add(970, {profile_, calls("serve loadTax get send", 1)});
  add(30, {profile_, calls("get", 60)});
  EXPECT_EQ(finding().function, "");
  EXPECT_THAT(finding().text, HasSubstr("the stacks are cut"));
}

}  // namespace
}  // namespace longpole
