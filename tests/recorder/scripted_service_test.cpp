// The recorder against a stand-in for a Go service, which sends what a test has written.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <thread>

#include "base/text.h"
#include "recorder/downstream_targets.h"
#include "recorder/recorder.h"
#include "recorder/ring_length.h"
#include "runtimes/go/live/renewed_trace.h"
#include "support/files.h"
#include "support/text_trace.h"
#include "support/traced.h"

namespace longpole {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Gives each connection the next of its answers, and after the last, nothing at all.
class ScriptedService {
 public:
  struct Answer {
    std::string trace;
    Nanos ends_after = kForever;
    bool ends_properly = true;
  };

  explicit ScriptedService(std::vector<Answer> answers) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);  // NOLINT(*-reinterpret-cast)
    EXPECT_EQ(::bind(listener_.get(), generic, size), 0);
    ::listen(listener_.get(), 8);
    ::getsockname(listener_.get(), generic, &size);
    address_ = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::jthread([this, answers = std::move(answers)](const std::stop_token& stop) {
      for (const Answer& answer : answers) serve(answer, stop);
    });
  }

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] std::string requests() const { return requests_.copy(); }

 private:
  static bool is_readable(const FileDescriptor& socket) {
    pollfd waiting{socket.get(), POLLIN};
    return ::poll(&waiting, 1, 10) > 0;
  }

  void serve(const Answer& answer, const std::stop_token& stop) {
    while (!is_readable(listener_)) {
      if (stop.stop_requested()) return;
    }
    const FileDescriptor client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    std::string request(4096, '\0');
    request.resize(std::max<ssize_t>(0, ::recv(client.get(), request.data(), request.size(), 0)));
    requests_.with([&](std::string& all) { all += request; });
    const auto send = [&](const std::string& text) {
      ::send(client.get(), text.data(), text.size(), MSG_NOSIGNAL);
    };
    send(fmt::format("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n",
                     answer.trace.size(), answer.trace));
    const Nanos began = monotonic_now();
    while (monotonic_now() - began < answer.ends_after) {
      if (is_readable(client) || stop.stop_requested()) return;
    }
    if (answer.ends_properly) send("0\r\n\r\n");
  }

  FileDescriptor listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string address_;
  Guarded<std::string> requests_;
  std::jthread thread_;
};

// A generation a second, each with one request.
std::string seconds_of_requests(int seconds, const std::string& endpoint = "a") {
  std::string script;
  for (int second = 1; second <= seconds; ++second) {
    script += fmt::format("{0}{1}000 1 begin {1} {2}\n{1}005 1 end {1}\n", second > 1 ? "generation\n" : "",
                          second, endpoint);
  }
  return encode_text_trace(script);
}

class ScriptedRecording : public testing::Test {
 protected:
  ScriptedRecording() { settings_.out = folder_.path(); }

  void start(const ScriptedService& service, bool waits = false) {
    target_.target = service.address();
    settings_.targets = {target_};
    recorder_.emplace(settings_, waits, control_, log_);
  }

  template <class IsMet>
  static void await(IsMet is_met) {
    for (const Nanos deadline = monotonic_now() + 60 * kSecond; !is_met();) {
      ASSERT_LT(monotonic_now(), deadline);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  const std::string& told() {
    for (const LogMessage& item : log_.take({})) told_ += item.json;
    return told_;
  }

  void await_message(const std::string& words) {
    await([&] { return contains(told(), words); });
  }

  std::optional<Error> finish() { return recorder_.value().finish(); }  // NOLINT(*-unchecked-optional-access)

  TempFolder folder_;
  TargetSettings target_;
  RecorderSettings settings_;
  RecorderControl control_;
  RecorderLog log_;
  std::string told_;
  std::optional<Recorder> recorder_;
};

TEST_F(ScriptedRecording, RanksRequestsThatArriveInABurstLongerThanTheRing) {
  const ScriptedService service({{seconds_of_requests(9)}});
  target_.target = service.address();
  target_.keep = 2 * kSecond;
  const SnapshotStore store(folder_.path(), 1 << 20);
  SnapshotPruner pruner(store, log_);
  SnapshotWriter writer(store, pruner, log_);
  Reviewer reviewer(folder_.path(), control_.stop, log_);
  TargetRecorder recorder(target_, keep_of({&target_, 1}, 0), {control_, log_, writer, &reviewer});
  std::thread running([&] { recorder.run(false); });
  await([&] { return recorder.status().latency.copy().endpoints.contains("a"); });
  control_.stop.raise();
  running.join();
  EXPECT_EQ(recorder.status().latency.copy().endpoints["a"].requests, 9);
  EXPECT_EQ(recorder.status().unreviewed_time, 0);
}

TEST_F(ScriptedRecording, AsksForACaptureThatEndsAndKeepsEnoughForItsLongestLimit) {
  const ScriptedService service({{seconds_of_requests(2)}});
  target_.rules.slower_than = kSecond;
  target_.rules.slower_than_at = {{"a", 10 * kSecond}, {"feed", kForever}};
  EXPECT_EQ(default_keep(target_.rules), 18 * kSecond);
  EXPECT_EQ(default_keep({}), 10 * kSecond);
  start(service);
  await_message(R"("type":"recording")");
  EXPECT_THAT(service.requests(), HasSubstr("trace?seconds=60.000 "));
  EXPECT_THAT(told(), Not(HasSubstr("keep_too_short")));
}

TEST_F(ScriptedRecording, ExplainsARequestAsLongAsItsLimitByDefault) {
  std::string script = "0 1 begin 1 a\n1 1 block sleep @ main.export time.Sleep\n";
  for (int second = 1; second <= 20; ++second)
    script += fmt::format("generation\n{}000 2 log 0 a b\n", second);
  const ScriptedService service({{encode_text_trace(script + "20500 0 wake 1\n20501 1 end 1")}});
  target_.rules.slower_than_at = {{"a", 20 * kSecond}};
  start(service);
  await_message(R"("type":"snapshot")");
  EXPECT_THAT(told(), HasSubstr("it lost 20.5 s of 20.5 s because main.export"));
}

TEST_F(ScriptedRecording, WarnsOfLimitsThatCannotWork) {
  const ScriptedService service({{seconds_of_requests(2, "GET_/e0")}});
  target_.rules.slower_than_at = {{"/e0", 10 * kSecond}, {"GET /e0", kSecond}};
  target_.keep = 5 * kSecond;
  start(service);
  await_message(R"("type":"recording")");
  finish();
  EXPECT_THAT(told(), AllOf(HasSubstr("keep_too_short"), HasSubstr("endpoint_not_seen"),
                            HasSubstr("(/e0; seen so far: 'GET /e0')")));
}

TEST(EndpointCheck, WarnsOnceSomeSecondsAfterTheFirstRequest) {
  EndpointCheck check({.slower_than_at = {{"/e0", kSecond}}});
  Warnings warnings;
  check.report(100 * kSecond, warnings);
  check.see("GET /e0", true, 100 * kSecond);
  check.report(101 * kSecond, warnings);
  EXPECT_FALSE(warnings.has(Warning::endpoint_not_seen));
  for (const Nanos now : {105 * kSecond, kForever}) {
    check.report(now, warnings);
    EXPECT_EQ(warnings.entries().at(0).count, 1);
  }
}

TEST_F(ScriptedRecording, FailsIfItEndsBeforeAFrozenServiceHasSentAnything) {
  const ScriptedService frozen({});
  start(frozen);
  ++control_.snapshots_asked;
  EXPECT_THAT(finish().value_or(Error("", "")).what(), HasSubstr("nothing was recorded"));
  EXPECT_THAT(told(), HasSubstr("a snapshot was asked for, but nothing is being recorded"));
}

TEST_F(ScriptedRecording, SaysThatNoSnapshotCouldBeTakenOfAServiceThatDiesAtOnce) {
  const ScriptedService service({{seconds_of_requests(1).substr(0, 40), 0, false}});
  start(service);
  await_message(R"("type":"disconnected")");
  finish();
  EXPECT_THAT(told(), HasSubstr("can no longer be reached, but no snapshot could be taken"));
}

TEST_F(ScriptedRecording, WritesASnapshotThatIsAskedForAsItStops) {
  const ScriptedService service({{seconds_of_requests(9)}});
  start(service);
  await_message(R"("type":"recording")");
  ++control_.snapshots_asked;
  finish();
  EXPECT_THAT(told(), HasSubstr(R"("trigger":"signal")"));
}

TEST_F(ScriptedRecording, WarnsOfNoLossIfTheTraceReachesTheCrash) {
  const ScriptedService service({{seconds_of_requests(90), 0, false}});
  start(service);
  await_message(R"("type":"disconnected")");
  finish();
  EXPECT_THAT(told(), AllOf(HasSubstr(R"("trigger":"target_exit")"), Not(HasSubstr("end_lost"))));
}

TEST_F(ScriptedRecording, GivesTheNextStepWhenTheCauseOfAGapChanges) {
  const ScriptedService service({{seconds_of_requests(2), 0, false}, {"<html>Please log in</html>", 0}});
  start(service, true);
  await_message(R"("next_step":"Something other than net/http/pprof answered)");
}

TEST(TraceStream, DoesNotHangUpBecauseItsOwnAnalysisIsSlow) {
  const ScriptedService service({{std::string(2'000'000, 'x'), go::LagGuard::kMaxLag + kSecond / 2}});
  Warnings warnings;
  go::TraceStream stream(go::parse_pprof_endpoint(service.address()).value_or(go::PprofEndpoint{}),
                         {.duration = kSecond}, kNeverStop, warnings);
  std::this_thread::sleep_for(std::chrono::nanoseconds(go::LagGuard::kMaxLag + kSecond));
  while (!stream.next().empty()) stream.note_clock(go::LagGuard::kMaxLag);
  EXPECT_FALSE(stream.early_end());
}

// The same process's second capture, whose generations are numbered on from the first's one.
std::string second_capture(const std::string& script) {
  return encode_text_trace("").substr(0, 16) +
         encode_text_trace("generation\n" + script).substr(encode_text_trace("").size());
}

// How it ended goes to `warnings`.
std::string renewed_trace(const std::string& second, Warnings& warnings) {
  constexpr Nanos kLength = 200 * kMillisecond;
  const ScriptedService service(
      {{encode_text_trace("1 1 begin 1 a\n3 1 end 1"), kLength}, {second, 0, false}});
  const auto source =
      go::open_renewed_trace(go::parse_pprof_endpoint(service.address()).value_or(go::PprofEndpoint{}),
                             {.duration = kForever}, kNeverStop, warnings, kLength);
  std::string trace;
  for (Bytes chunk = source->next(); !chunk.empty(); chunk = source->next()) trace += as_text(chunk);
  EXPECT_THAT(service.requests(), HasSubstr("seconds=0.200"));
  if (const std::optional<EarlyEnd> end = source->early_end()) warnings.add(end->reason, end->detail);
  return trace;
}

TEST(RenewedTrace, IsOneTraceOfItsCaptures) {
  Warnings warnings;
  const Traced traced(renewed_trace(second_capture("200 1 begin 2 a\n205 1 end 2"), warnings));
  EXPECT_THAT(traced.listed(), ElementsAre("a 2", "a 5"));
  EXPECT_THAT(traced.warnings.entries(), testing::IsEmpty());
}

TEST(RenewedTrace, EndsRatherThanJoinAnotherProcess) {
  Warnings warnings;
  EXPECT_THAT(Traced(renewed_trace(seconds_of_requests(1), warnings)).listed(), ElementsAre("a 2"));
  EXPECT_THAT(warnings.entries().at(0).message, HasSubstr("another process"));
}

}  // namespace
}  // namespace longpole
