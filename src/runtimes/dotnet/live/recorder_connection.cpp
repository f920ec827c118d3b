#include "runtimes/dotnet/live/recorder_connection.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include "runtimes/dotnet/live/event_cutter.h"
#include "runtimes/dotnet/live/rundown_schedule.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/live/sessions/request_sessions.h"
#include "runtimes/dotnet/live/sessions/session_merger.h"

namespace longpole::dotnet {
namespace {

using Content = SessionMerger::Content;

constexpr Nanos kLongestPump = 100 * kMillisecond;
constexpr std::size_t kMaxUnsortedBytes = std::size_t{10} << 20;
constexpr Nanos kSilenceBeforeCheck = 3 * kSecond;
constexpr Nanos kRetryExtrasAfter = 30 * kSecond;
// A process that closes its sessions takes a moment more to be gone.
constexpr Nanos kLongestExit = 2 * kSecond;

// Task events cost a service about 100 µs per request. These limits, in requests per second, keep that to
// 5% of a core, or 25% while the level is raised. A dropped level returns only well below its limit, so
// that it does not flap.
constexpr double kMostRequestsForWaits = 500;
constexpr double kMostRequestsWhileRaised = 2500;
constexpr double kComeBack = 0.6;
constexpr Nanos kRatePeriod = kSecond;

// Holds separate sessions, which start in this order: code; collections; requests; an occasional rundown;
// and, above the light level, one for the extra events. A change of level then leaves no gap in the requests.
class DotnetConnection final : public Connection {
 public:
  DotnetConnection(DiagnosticsSocket socket, const ConnectionContext& context)
      : context_(context),
        socket_(std::move(socket)),
        cutter_(context),
        merger_(
            cutter_, kMaxUnsortedBytes, {}, [](std::size_t /*frames*/) {}, context.warnings),
        sessions_(socket_) {
    attach(code_session());
    attach(collections_session("", {Allocations::off}));
    attach(light_request_session());
    start_rundown();
  }

  std::optional<ConnectionEnd> pump() override {
    if (!context_.stop.raised() && !has_hung_up_) {
      if (cutter_.methods().has_unknown_code() && rundowns_.allows(now()) && now() >= extras_from_)
        start_rundown();
      take_updates();
      check_for_freeze();
      return std::nullopt;
    }
    sessions_.stop_all(EventSessions::kStopTimeout);
    const Nanos heard_until = cutter_.covered();
    const bool was_hung_up_on = has_hung_up_;
    is_closing_ = true;
    while (!running_.empty()) take_updates();
    merger_.release_all(was_hung_up_on ? heard_until : now());
    cutter_.finish();
    if (!was_hung_up_on) return ConnectionEnd{ConnectionEnd::Kind::hung_up, ""};
    return has_exited() ? ConnectionEnd{ConnectionEnd::Kind::exited, "the process exited"}
                        : ConnectionEnd{ConnectionEnd::Kind::hung_up, "the process closed a session"};
  }

  [[nodiscard]] bool is_attached() const override { return has_names_ && !is_level_settling_; }
  [[nodiscard]] std::optional<bool> is_same_process() const override { return std::nullopt; }
  std::uint64_t take_lost_events() override { return cutter_.take_lost_events(); }
  [[nodiscard]] Nanos now() const override { return closed_at_.value_or(merger_.now()); }

  bool prepare_snapshot(Nanos time) override {
    if (cutter_.covered() < time) return false;
    if (cutter_.methods().has_unknown_code() && rundown_began_ < time) start_rundown();
    return rundown_ == SessionId::none;
  }

  RingSnapshot snapshot_ring(Nanos focus) override { return cutter_.snapshot_ring(focus); }

  [[nodiscard]] Level affordable_level(bool is_raised) const override {
    const auto affords = [this](Level level, double most) {
      return rate_ && *rate_ <= (level_ >= level ? most : most * kComeBack);
    };
    if (is_raised && affords(Level::full, kMostRequestsWhileRaised)) return Level::full;
    return affords(Level::waits, kMostRequestsForWaits) ? Level::waits : Level::light;
  }

  Level set_level(Level level) override {
    if (level != level_ && now() >= extras_from_) change_level(level);
    return cutter_.level();
  }

 private:
  void change_level(Level level) {
    if (extras_ != SessionId::none) {
      // Stop the old session first: two at once would deliver every event twice.
      cutter_.set_level(Level::light);
      is_level_settling_ = false;
      sessions_.stop_in(extras_, 0);
      return;
    }
    level_ = level;
    extras_ = start(request_extras_session(level == Level::full), Content::everything, kForever);
    is_level_settling_ = true;
    level_counts_from_.reset();
  }
  SessionId start(const SessionRequest& request, Content content, Nanos lifetime) {
    const SessionId session = sessions_.start(request, lifetime);
    merger_.open(session, content);
    running_.insert(session);
    return session;
  }

  void attach(const SessionRequest& request) {
    const Nanos deadline = monotonic_now() + kAnswerTimeout + kSecond;
    const SessionId session = *lasting_.insert(start(request, Content::everything, kForever)).first;
    for (; !merger_.has_begun(session); take_updates()) {
      if (failure_) throw Error(*failure_);
      if (has_hung_up_ || context_.stop.raised() || monotonic_now() > deadline) {
        throw Error(socket_.owner() + " sent no trace that can be read",
                    "Check that it is running, not frozen or stopped, and is .NET 6 or later.");
      }
    }
  }

  void start_rundown() {
    if (rundown_ != SessionId::none) return;
    cutter_.methods().begin_rundown();
    rundown_began_ = now();
    rundown_ = start(rundown_session(), Content::rundown, 0);
  }

  void take_updates() {
    const std::vector<SessionUpdate> batch = sessions_.take(kLongestPump);
    const Nanos taken_at = merger_.now();
    if (!batch.empty()) next_freeze_check_ = monotonic_now() + kSilenceBeforeCheck;
    for (const SessionUpdate& update : batch) {
      if (!merger_.feed(update.session, update.bytes)) sessions_.stop_in(update.session, 0);
      if (update.ending) on_ended(update);
    }
    const Nanos reached = merger_.release(taken_at);
    if (is_closing_ || has_hung_up_) return;
    cutter_.advance_to(reached);
    settle_level();
    if (const Nanos period = reached - rate_since_; period >= (rate_ ? kRatePeriod : kRatePeriod / 4)) {
      rate_ =
          static_cast<double>(cutter_.requests() - requests_before_) * kSecond / static_cast<double>(period);
      requests_before_ = cutter_.requests();
      rate_since_ = reached;
    }
  }

  // An idle process sends no events, just like a stopped one, so only /proc can tell them apart.
  void check_for_freeze() {
    if (monotonic_now() < next_freeze_check_ || socket_.process().pid == ProcessId::none) return;
    next_freeze_check_ = monotonic_now() + kSilenceBeforeCheck;
    const std::optional<Process> process = find_process(socket_.process().pid);
    const bool is_stopped = process && (process->state == 'T' || process->state == 't');
    if (!std::exchange(was_stopped_, is_stopped) && is_stopped)
      context_.warnings.add(Warning::target_silent, socket_.owner() + " is stopped");
  }

  // Events reach the ring some time after they happen, so the new level counts only once they have caught up.
  void settle_level() {
    if (!is_level_settling_) return;
    if (!level_counts_from_ && merger_.has_begun(extras_)) level_counts_from_ = now();
    if (!level_counts_from_ || cutter_.covered() < *level_counts_from_) return;
    cutter_.set_level(level_);
    is_level_settling_ = false;
  }

  void on_ended(const SessionUpdate& update) {
    running_.erase(update.session);
    const SessionMerger::Totals totals = merger_.close(update.session);
    if (update.session == rundown_) {
      rundown_ = SessionId::none;
      rundowns_.on_rundown(now(), totals.busy_time);
      cutter_.methods().end_rundown();
      has_names_ = true;
    } else if (update.session == extras_) {
      extras_ = SessionId::none;
      level_ = Level::light;
      is_level_settling_ = false;
      if (!is_closing_ && update.ending != SessionEnding::hung_up) cutter_.set_level(level_);
      if (!is_closing_ && update.ending == SessionEnding::stopped)
        start(request_reset_session(), Content::nothing, 0);
    } else if (lasting_.contains(update.session)) {
      if (!std::exchange(has_hung_up_, true)) closed_at_ = merger_.now();
      failure_ = update.error;
      return;
    }
    if (update.ending == SessionEnding::stopped || update.ending == SessionEnding::hung_up) return;
    // Back off, or commands would pile up for a process that is stopped, or busy with another tool.
    extras_from_ = now() + kRetryExtrasAfter;
    if (!socket_.has_exited())
      context_.warnings.add(Warning::session_refused, update.error ? update.error->what() : "");
  }

  [[nodiscard]] bool has_exited() const {
    const Nanos deadline = monotonic_now() + kLongestExit;
    while (!socket_.has_exited() && monotonic_now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return socket_.has_exited();
  }

  ConnectionContext context_;
  DiagnosticsSocket socket_;
  EventCutter cutter_;
  SessionMerger merger_;
  EventSessions sessions_;
  std::set<SessionId> running_;
  std::set<SessionId> lasting_;

  bool has_hung_up_ = false;
  bool is_closing_ = false;
  bool was_stopped_ = false;
  Nanos next_freeze_check_ = 0;
  std::optional<Nanos> closed_at_;
  std::optional<Error> failure_;

  RundownSchedule rundowns_;
  SessionId rundown_{};
  Nanos rundown_began_ = 0;
  bool has_names_ = false;

  SessionId extras_{};
  Nanos extras_from_ = 0;
  Level level_ = Level::light;
  bool is_level_settling_ = false;
  std::optional<Nanos> level_counts_from_;

  std::optional<double> rate_;  // Requests per second.
  Nanos rate_since_ = 0;
  std::uint64_t requests_before_ = 0;
};

}  // namespace

std::unique_ptr<Connection> connect_recorder(DiagnosticsSocket socket, const ConnectionContext& context) {
  return std::make_unique<DotnetConnection>(std::move(socket), context);
}

}  // namespace longpole::dotnet
