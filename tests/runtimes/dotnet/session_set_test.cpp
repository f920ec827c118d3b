#include "runtimes/dotnet/live/sessions/session_set.h"

#include <gmock/gmock.h>

#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "support/fake_transport.h"

namespace longpole::dotnet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Sessions : public testing::Test, EventPass {
 protected:
  void begin(const nettrace::TraceHeader& /*header*/) override {}
  [[nodiscard]] bool wants(const nettrace::EventType& /*type*/) const override { return false; }
  void on_event(const nettrace::Event& /*event*/) override {}

  SessionSet& attached() {
    sessions_.emplace(fake_, SessionMerger::Outputs{*this, 1 << 20}, SessionSet::Listeners{},
                      CaptureContext{stop_, warnings_});
    sessions_->attach(code_session());
    sessions_->attach(collections_session("", {Allocations::off}));
    return *sessions_;
  }

  std::string failure_to_attach() {
    try {
      attached();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  FakeTransport fake_{{}};
  StopFlag stop_;
  Warnings warnings_;
  std::optional<SessionSet> sessions_;
};

TEST_F(Sessions, TheOldestStopsLastAndTheRundownComesAfterAll) {
  SessionSet& sessions = attached();
  sessions.start(samples_session("10.0.0"), SessionSet::Content::samples);
  sessions.stop_all(sessions.now());
  sessions.take_last_rundown();
  EXPECT_THAT(fake_.ended, ElementsAre("collections", "allocations", "code", "rundown"));
  EXPECT_FALSE(sessions.has_hung_up());
}

TEST_F(Sessions, ARefusalIsAnErrorAndLeavesNothingOn) {
  fake_.service.refused = "collections";
  EXPECT_EQ(failure_to_attach(), "the fake refused");
  EXPECT_EQ(fake_.open_sessions(), 1);
  sessions_.reset();
  EXPECT_EQ(fake_.open_sessions(), 0);
}

TEST_F(Sessions, SilenceIsAnErrorAfterTheDeadline) {
  fake_.service.sends_nothing = true;
  EXPECT_THAT(failure_to_attach(), HasSubstr("sent no trace"));
  EXPECT_EQ(fake_.now(), kAnswerTimeout + kSecond);
}

TEST_F(Sessions, AFailedExtraStopsOthersForAWhileButNotTheLastingOnes) {
  SessionSet& sessions = attached();
  fake_.service.refused = "rundown";
  sessions.start_rundown();
  sessions.pump();
  const Nanos failed_at = sessions.now();
  EXPECT_TRUE(warnings_.has(Warning::session_refused));
  while (!sessions.affords_rundown()) sessions.pump();
  EXPECT_EQ(sessions.now() - failed_at, SessionSet::kRestAfterFailure);
  EXPECT_FALSE(sessions.is_over());
}

TEST_F(Sessions, AProcessThatExitsIsNotAskedForItsMethods) {
  fake_.service.exits_at = kSecond;
  SessionSet& sessions = attached();
  while (!sessions.is_over()) sessions.pump();
  EXPECT_EQ(sessions.hung_up_at(), kSecond);
  sessions.stop_all(kSecond);
  sessions.take_last_rundown();
  EXPECT_THAT(fake_.started, ElementsAre("code", "collections"));
}

TEST_F(Sessions, AProcessThatIgnoresStopsIsHungUpOnInTime) {
  SessionSet& sessions = attached();
  fake_.service.ignores_stops = true;
  const Nanos asked = fake_.now();
  sessions.stop_all(sessions.now());
  sessions.take_last_rundown();
  EXPECT_EQ(fake_.now() - asked, SessionSet::kStopTimeout);
  EXPECT_EQ(fake_.open_sessions(), 0);
  EXPECT_TRUE(warnings_.has(Warning::stop_unanswered));
}

}  // namespace
}  // namespace longpole::dotnet
