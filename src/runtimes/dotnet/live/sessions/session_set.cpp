#include "runtimes/dotnet/live/sessions/session_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "runtimes/dotnet/live/process_version.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"

namespace longpole::dotnet {
namespace {

// The setting that makes the runtime wait for another tool before it runs any code. Empty if there is none.
std::string setting_that_suspends(const Process& process) {
  if (process.environment("DOTNET_DefaultDiagnosticPortSuspend") == "1")
    return "DOTNET_DefaultDiagnosticPortSuspend";
  const std::string ports = process.environment("DOTNET_DiagnosticPorts").value_or("");
  for (const auto port : std::views::split(ports, ';')) {
    if (!port.empty() && !contains({port.begin(), port.end()}, "nosuspend")) return "DOTNET_DiagnosticPorts";
  }
  return "";
}

}  // namespace

SessionSet::SessionSet(Transport& transport, SessionMerger::Outputs outputs, Listeners listeners,
                       CaptureContext context)
    : transport_(transport),
      listeners_(std::move(listeners)),
      context_(std::move(context)),
      version_(transport.ask_version([this] { return context_.stop.raised(); })),
      merger_(transport, std::move(outputs), context_.warnings) {
  if (is_native_aot(transport.process())) context_.warnings.add(Warning::native_aot);
}

SessionSet::~SessionSet() {
  stop_in_order(kStopTimeout, [this] {
    for (const SessionUpdate& update : transport_.take(kLongestPump)) {
      if (update.ending) running_.erase(update.session);
    }
  });
}

std::string SessionSet::name() const {
  return fmt::format("{} ({}, .NET {})", transport_.owner(), transport_.process().name, version_);
}

bool SessionSet::can_omit_stacks() {
  return transport_.can_omit_stacks(major_version(version_), [this] { return context_.stop.raised(); });
}

SessionId SessionSet::start(const SessionRequest& request, Content content, Nanos lifetime) {
  const SessionId session = transport_.start(request, lifetime);
  merger_.open(session, content);
  running_[session] = false;
  return session;
}

SessionId SessionSet::attach(const SessionRequest& request, Nanos lifetime) {
  last_failure_.reset();
  expect_stall();
  const SessionId session = start(request, Content::everything, lifetime);
  running_[session] = lifetime == kForever;
  const bool has_begun = await_begin(session);
  if (!has_begun && last_failure_) throw Error(*last_failure_);
  if (!has_begun && !merger_.has_clock()) explain_silence();
  expect_stall();
  return has_begun ? session : SessionId::none;
}

SessionId SessionSet::require(const SessionRequest& request, Nanos lifetime) {
  const SessionId session = attach(request, lifetime);
  if (session == SessionId::none) explain_silence();
  return session;
}

void SessionSet::explain_silence() const {
  if (context_.stop.raised())
    throw Error("stopped before the process answered", "Let it run for a few seconds.");
  const std::string who = transport_.owner();
  if (has_hung_up() && merger_.has_clock())
    throw Error(who + " ended before it could be traced", "Let it run for a few seconds.");
  if (const std::string setting = setting_that_suspends(transport_.process()); !setting.empty()) {
    throw Error(fmt::format("{} has not started running: {} makes it wait for another diagnostics tool", who,
                            setting),
                "Start that tool, or restart the service without the setting. In DOTNET_DiagnosticPorts, add "
                ",nosuspend to each port.");
  }
  throw Error(who + " accepted a session but sent no trace that can be read",
              "Check that it is running, not frozen or stopped, and is .NET 6 or later.");
}

bool SessionSet::await_begin(SessionId session) {
  const Nanos deadline = transport_.now() + kAnswerTimeout + kSecond;
  while (is_running(session) && !has_begun(session) && !is_over() && transport_.now() < deadline) pump();
  // A short session can begin and end within one pump.
  return has_begun(session) || (!is_running(session) && last_with_header_ == session);
}

bool SessionSet::await_end(SessionId session) {
  const Nanos deadline = transport_.now() + kStopTimeout;
  while (is_running(session) && transport_.now() < deadline) pump();
  return !is_running(session);
}

void SessionSet::start_rundown() {
  if (is_in_rundown()) return;
  expect_stall();
  rundown_ = start(rundown_session(), Content::rundown, 0);
}

void SessionSet::expect_stall() {
  settled_at_ = now() + kSettlingTime;
  mark_stall(true);
}

void SessionSet::mark_stall(bool is_stalling) {
  if (!merger_.has_clock() || std::exchange(is_stalling_, is_stalling) == is_stalling ||
      !listeners_.wants_stall_marks)
    return;
  merger_.add({is_stalling ? MarkKind::stall_begin : MarkKind::stall_end, merger_.ticks_at(now())});
}

Nanos SessionSet::pump(Nanos timeout) {
  const std::vector<SessionUpdate> batch = transport_.take(std::clamp<Nanos>(timeout, 0, kLongestPump));
  const Nanos taken_at = now();
  for (const SessionUpdate& update : batch) {
    bytes_ += update.bytes.size();
    if (listeners_.on_bytes) listeners_.on_bytes(update.session, update.bytes);
    if (!merger_.feed(update.session, update.bytes)) stop_in(update.session, 0);
    if (update.ending) on_ended(update);
  }
  context_.on_progress(bytes_);
  if (!is_in_rundown() && now() >= settled_at_) mark_stall(false);
  if (listeners_.before_release) listeners_.before_release();
  return merger_.release(taken_at);
}

void SessionSet::on_ended(const SessionUpdate& update) {
  const bool was_lasting = running_.extract(update.session).mapped();
  const SessionMerger::Totals totals = merger_.close(update.session);
  if (totals.header) last_with_header_ = update.session;
  if (update.error) last_failure_ = update.error;
  if (update.ending == SessionEnding::unanswered) {
    is_unanswering_ = true;
    context_.warnings.add(Warning::stop_unanswered);
  }
  if (was_lasting) {
    if (!hung_up_at_ && (!is_stopping_ || update.ending == SessionEnding::hung_up)) hung_up_at_ = now();
  } else if (update.ending != SessionEnding::stopped) {
    extras_from_ = now() + kRestAfterFailure;
    if (update.error && !is_stopping_ && merger_.has_clock() && !transport_.has_exited())
      context_.warnings.add(Warning::session_refused, update.error->what());
  }
  const bool was_rundown = update.session == rundown_;
  if (was_rundown) {
    rundown_ = SessionId::none;
    rundowns_.on_rundown(now(), totals.busy_time);
    expect_stall();
  }
  if (listeners_.on_ended)
    listeners_.on_ended(
        {update.session, update.time_on, update.ending == SessionEnding::stopped, was_rundown, totals});
}

// The runtime goes on preparing a stopped session's events until another session of the same provider stops.
// The oldest is the cheapest, so it goes last.
void SessionSet::stop_in_order(Nanos timeout, const std::function<void()>& take) {
  is_stopping_ = true;
  for (const auto& [session, is_lasting] : running_) {
    transport_.give_up_in(session, timeout);
    if (session != running_.begin()->first) stop_in(session, 0);
  }
  while (running_.size() > 1) take();
  if (!running_.empty()) stop_in(running_.begin()->first, 0);
  while (!running_.empty()) take();
}

void SessionSet::stop_all(Nanos ended_at) {
  // A rundown in progress delays the other stops, and the more so the larger the process.
  stop_in_order(is_in_rundown() && has_begun(rundown_) ? 2 * kStopTimeout : kStopTimeout, [this] { pump(); });
  merger_.release_all(ended_at);
}

void SessionSet::take_last_rundown() {
  if (!is_answering()) return;
  start_rundown();
  stop_in_order(kLastRundownTimeout, [this] { pump(); });
}

}  // namespace longpole::dotnet
