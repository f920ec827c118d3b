// All the sessions that one command holds in a .NET process. It attaches, lists the process's methods, backs
// off from a runtime that does not answer, and stops everything in order. Each command only decides what to
// turn on, and when.
//
// A lasting session stays on until the end, so if one closes, the process has gone. Any other is an extra.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "recording/capture_context.h"
#include "runtimes/dotnet/live/sessions/rundown_schedule.h"
#include "runtimes/dotnet/live/sessions/session_merger.h"

namespace longpole::dotnet {

class SessionSet {
 public:
  using Content = SessionMerger::Content;

  static constexpr Nanos kStopTimeout = 5 * kSecond;
  static constexpr Nanos kLastRundownTimeout = 30 * kSecond;
  static constexpr Nanos kLongestPump = 100 * kMillisecond;
  static constexpr Nanos kRestAfterFailure = 30 * kSecond;
  // The time that a service is given to compile and warm up what a new session turns on, or to work off a
  // stall.
  static constexpr Nanos kSettlingTime = 100 * kMillisecond;

  struct Ended {
    SessionId session{};
    Nanos time_on = 0;
    bool was_stopped = false;  // If not, it failed or the process closed it.
    bool was_rundown = false;
    SessionMerger::Totals totals;
  };

  // Any of the functions may be empty.
  struct Listeners {
    std::function<void(SessionId, Bytes)> on_bytes;
    std::function<void(const Ended&)> on_ended;
    std::function<void()> before_release;  // The last chance to add marks for the time until now.
    bool wants_stall_marks = false;
  };

  // Throws Error if the runtime does not say what it is.
  SessionSet(Transport& transport, SessionMerger::Outputs outputs, Listeners listeners,
             CaptureContext context);
  SessionSet(const SessionSet&) = delete;
  SessionSet& operator=(const SessionSet&) = delete;
  // Stops what still runs, and drops what that sends.
  ~SessionSet();

  [[nodiscard]] const std::string& version() const { return version_; }
  // For messages: "process 42 (shop, .NET 8.0.15)".
  [[nodiscard]] std::string name() const;
  // Throws Error.
  bool can_omit_stacks();

  // Starts a session and waits for it to begin. With no lifetime it is a lasting one. Throws Error if it is
  // refused, or if it is the first and does not begin. Returns none if a later one does not.
  SessionId attach(const SessionRequest& request, Nanos lifetime = kForever);
  // Like attach(), but throws Error for any session that does not begin.
  SessionId require(const SessionRequest& request, Nanos lifetime = kForever);
  // Starts an extra, and returns at once.
  SessionId start(const SessionRequest& request, Content content, Nanos lifetime = kForever);
  void stop_in(SessionId session, Nanos remaining) { transport_.stop_in(session, remaining); }
  // These return false if it did not happen in time.
  bool await_begin(SessionId session);
  bool await_end(SessionId session);
  [[nodiscard]] bool is_running(SessionId session) const { return running_.contains(session); }
  [[nodiscard]] bool has_begun(SessionId session) const { return merger_.has_begun(session); }
  // False for a while after one has failed. Commands would pile up for a process that is stopped or busy.
  [[nodiscard]] bool may_start_extras() const { return now() >= extras_from_; }
  [[nodiscard]] Nanos extras_from() const { return extras_from_; }

  // Does nothing while one is running.
  void start_rundown();
  [[nodiscard]] bool is_in_rundown() const { return rundown_ != SessionId::none; }
  [[nodiscard]] bool affords_rundown() const {
    return !is_in_rundown() && rundowns_.allows(now()) && may_start_extras();
  }
  [[nodiscard]] RundownSchedule& rundowns() { return rundowns_; }

  // Says that what was just asked of the runtime may hold the service up for a moment.
  void expect_stall();
  [[nodiscard]] bool is_stalling() const { return is_stalling_; }

  // Takes what has arrived, waiting for at most `timeout`. Returns the time that the pass has reached.
  Nanos pump(Nanos timeout = kLongestPump);
  // Stops them all, the oldest once the others have ended, and passes on all of their events. The stream then
  // says
  // that they ran until `ended_at`.
  void stop_all(Nanos ended_at);
  // After stop_all(). It does nothing if the process has gone or stopped answering.
  void take_last_rundown();
  [[nodiscard]] bool is_answering() const { return !has_hung_up() && !is_unanswering_; }
  void finish() { merger_.finish(); }

  [[nodiscard]] Nanos now() const { return merger_.now(); }
  [[nodiscard]] bool is_over() const { return context_.stop.raised() || has_hung_up(); }
  [[nodiscard]] bool has_hung_up() const { return hung_up_at_.has_value(); }
  [[nodiscard]] std::optional<Nanos> hung_up_at() const { return hung_up_at_; }
  [[nodiscard]] const std::optional<Error>& last_failure() const { return last_failure_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] SessionMerger& merger() { return merger_; }
  [[nodiscard]] Transport& transport() { return transport_; }

 private:
  void on_ended(const SessionUpdate& update);
  void stop_in_order(Nanos timeout, const std::function<void()>& take);
  void mark_stall(bool is_stalling);
  [[noreturn]] void explain_silence() const;

  Transport& transport_;
  Listeners listeners_;
  CaptureContext context_;
  std::string version_;
  SessionMerger merger_;
  std::map<SessionId, bool> running_;  // Oldest first, and whether each is lasting.
  RundownSchedule rundowns_;
  SessionId rundown_{};
  SessionId last_with_header_{};
  Nanos extras_from_ = 0;
  Nanos settled_at_ = 0;
  bool is_stalling_ = false;
  bool is_stopping_ = false;
  bool is_unanswering_ = false;
  std::optional<Nanos> hung_up_at_;
  std::optional<Error> last_failure_;
  std::uint64_t bytes_ = 0;
};

}  // namespace longpole::dotnet
