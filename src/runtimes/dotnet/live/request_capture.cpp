#include "runtimes/dotnet/live/request_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "host/cpu_meter.h"
#include "recording/saved_copy.h"
#include "runtimes/dotnet/live/sessions/event_sessions.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/live/sessions/request_sessions.h"
#include "runtimes/dotnet/live/sessions/spooled_session.h"
#include "runtimes/dotnet/live/tracing_budget.h"
#include "runtimes/dotnet/traits.h"

namespace longpole::dotnet {
namespace {

using nettrace::Ticks;

constexpr double kDefaultMaxOverhead = 0.1;
// The probe counts requests and measures CPU use for this long. The first window is planned from that load.
constexpr Nanos kRateProbe = 150 * kMillisecond;
constexpr Nanos kUpdateInterval = 50 * kMillisecond;
// The cost is re-estimated this often, from events, stack depth and request rate, so that tracing backs off
// when a service gets busy.
constexpr Nanos kAccountingPeriod = 250 * kMillisecond;
// A window's sessions stop unless they are renewed this often, so that tracing ends if we get stuck.
constexpr Nanos kLease = 2 * kSecond;
// A pool thread that is never idle checks only this often whether its events are enabled.
constexpr Nanos kPoolWarmUp = 30 * kMillisecond;
constexpr Nanos kRundownTimeout = 30 * kSecond;
constexpr std::uint64_t kMaxCaptureBytes = 512 << 20;

class RequestCapture {
 public:
  RequestCapture(const DiagnosticsSocket& socket, const CaptureContext& context)
      : context_(context),
        process_(socket.process()),
        version_(ask_runtime_version(socket, [&] { return context.stop.raised(); })),
        sessions_(socket) {}

  void run(Nanos duration, double max_overhead) {
    TracingBudget budget =
        probe({max_overhead, duration, cores_allowed(process_), can_split_request_session(version_)});
    SessionRequest code = code_session();
    code.with_rundown = true;
    code.buffer_megabytes = rundown_session().buffer_megabytes;
    code_ = attach(code);
    began_at_ = monotonic_now();
    while (const auto window = is_over() ? std::nullopt : budget.plan(now())) {
      while (now() < window->start && !is_over()) take_updates(window->start - now());
      if (!is_over()) trace(*window, budget);
    }
    // The budget is an average over the whole duration, so the untraced remainder must be waited out too.
    while (now() < duration && !is_over()) take_updates(duration - now());
    detach(budget.cost(std::min(now(), duration)));
  }

  void write(const std::function<void(Bytes)>& output) {
    std::vector<const SpooledSession*> sessions{&spooled_.at(code_)};
    for (const auto& [id, session] : spooled_) {
      if (id != code_) sessions.push_back(&session);
    }
    merge_sessions(sessions, std::move(marks_), types_, output, context_.warnings);
  }

  [[nodiscard]] std::string name() const {
    return fmt::format("process {} ({}, .NET {})", process_.pid, process_.name, version_);
  }

 private:
  [[nodiscard]] Nanos now() const { return monotonic_now() - began_at_; }
  [[nodiscard]] bool is_over() const {
    return context_.stop.raised() || has_hung_up_ || failure_ || bytes_ > kMaxCaptureBytes;
  }

  void take_updates(Nanos timeout) {
    for (const SessionUpdate& update : sessions_.take(std::clamp<Nanos>(timeout, 0, kUpdateInterval))) {
      SpooledSession& session = spooled_.at(update.session);
      bytes_ += update.bytes.size();
      if (!session.feed(update.bytes)) sessions_.stop_in(update.session, 0);
      if (!update.ending) continue;
      session.close(context_.warnings);
      time_on_ = update.time_on;
      has_hung_up_ = has_hung_up_ || update.ending == SessionEnding::hung_up;
      if (update.ending == SessionEnding::unanswered) context_.warnings.add(Warning::stop_unanswered);
      if (update.error) failure_ = update.error;
    }
    context_.on_progress(bytes_);
  }

  // Returns once the session's providers are on, or it is clear that they will not be.
  SessionId start(const SessionRequest& request, Nanos lifetime) {
    const SessionId id = sessions_.start(request, lifetime);
    const SpooledSession& session = spooled_.try_emplace(id, types_).first->second;
    const Nanos deadline = monotonic_now() + kAnswerTimeout + kSecond;
    while (!session.header() && session.is_open() && !is_over() && monotonic_now() < deadline)
      take_updates(kUpdateInterval);
    if (!session.header() && !is_over()) {
      failure_ =
          Error(fmt::format("process {} accepted a session but sent no trace that can be read", process_.pid),
                "Check that it is still running, and is .NET 6 or later.");
    }
    return id;
  }

  SessionId attach(const SessionRequest& request, Nanos lifetime = kForever) {
    const SessionId id = start(request, lifetime);
    if (failure_) throw Error(*failure_);
    if (!spooled_.at(id).header()) {
      throw Error(has_hung_up_ ? fmt::format("process {} ended before it could be traced", process_.pid)
                               : "stopped before the process answered",
                  "Let it run for a few seconds.");
    }
    return id;
  }

  // Ctrl+C must not wait long for a process that does not answer.
  void await_end(SessionId id) {
    const Nanos deadline = monotonic_now() + EventSessions::kStopTimeout;
    while (spooled_.at(id).is_open() && monotonic_now() < deadline) take_updates(kUpdateInterval);
    if (!spooled_.at(id).is_open()) return;
    failure_ = Error(fmt::format("process {} stopped answering", process_.pid),
                     "It may be stopped, or busy with another tool's dump; try again.");
  }

  TracingBudget probe(TracingBudget::Terms terms) {
    const SessionId id = attach(request_counting_session(), kRateProbe);
    const Nanos began = monotonic_now();
    const Nanos cpu_before = cpu_time_of(process_);
    await_end(id);
    if (failure_) throw Error(*failure_);
    const double used = static_cast<double>(cpu_time_of(process_) - cpu_before) /
                        static_cast<double>(std::max<Nanos>(monotonic_now() - began, 1));
    const std::uint64_t requests = spooled_.extract(id).mapped().counts().requests;
    if (requests == 0 && !has_hung_up_) refuse_unless_server();
    return {terms,
            {.elapsed = time_on_,
             .cpu = static_cast<Nanos>(std::max(used, 0.0) * static_cast<double>(time_on_)),
             .requests = requests}};
  }

  // Either sign is enough: a single-file program maps no library by name, and a server on a
  // Unix socket has no port.
  void refuse_unless_server() const {
    if (contains(process_.read("maps"), "Microsoft.AspNetCore") || !listening_ports(process_).empty()) return;
    throw Error(
        fmt::format("{} serves no HTTP: it has not loaded ASP.NET Core, and listens on no port", name()),
        fmt::format("To see which of its code allocates and sets off pauses: longpole memory {}",
                    process_.pid));
  }

  [[nodiscard]] TracingBudget::Usage usage_so_far(SessionId flows, SessionId stacks) const {
    const SpooledSession::Counts& with_stacks = spooled_.at(stacks).counts();
    return {monotonic_now(),
            cpu_time_of(process_),
            with_stacks.events,
            flows == stacks ? 0 : spooled_.at(flows).counts().events,
            with_stacks.paused,
            with_stacks.stalled,
            spooled_.at(flows).counts().requests,
            with_stacks.frames};
  }

  static TracingBudget::Usage between(const TracingBudget::Usage& before, const TracingBudget::Usage& after) {
    return {after.elapsed - before.elapsed,
            std::max<Nanos>(after.cpu - before.cpu, 0),
            after.events_with_stacks - before.events_with_stacks,
            after.events_without_stacks - before.events_without_stacks,
            after.paused - before.paused,
            after.stalled - before.stalled,
            after.requests - before.requests,
            after.frames - before.frames};
  }

  // Requests come from the session that starts last and stops first, so none lacks its stacks.
  void trace(TracingBudget::Window window, TracingBudget& budget) {
    const SessionId stacks =
        start(window.is_split ? request_stacks_session() : full_request_session(), kForever);
    sessions_.stop_in(stacks, kLease);
    const SessionId flows =
        window.is_split && !is_over() ? start(stackless_request_session(), kForever) : stacks;
    const Nanos opened = monotonic_now();
    const Nanos closes = opened + window.length;
    TracingBudget::Usage accounted{opened, cpu_time_of(process_)};
    for (Nanos time = opened; time < closes && !is_over() && spooled_.at(flows).is_open();
         time = monotonic_now()) {
      sessions_.stop_in(stacks, kLease + kSecond);
      sessions_.stop_in(flows, std::min(kLease, closes - time));
      take_updates(closes - time);
      if (time - accounted.elapsed < kAccountingPeriod) continue;
      const TracingBudget::Usage usage = usage_so_far(flows, stacks);
      budget.on_traced(between(std::exchange(accounted, usage), usage));
      if (budget.must_stop(now())) break;
    }
    const TracingBudget::Usage at_close = usage_so_far(flows, stacks);
    sessions_.stop_in(flows, 0);
    take_updates(kMillisecond);
    sessions_.stop_in(stacks, 0);
    await_end(flows);
    await_end(stacks);
    TracingBudget::Usage usage = usage_so_far(flows, stacks);
    usage.elapsed = at_close.elapsed;
    usage.cpu = at_close.cpu;
    budget.on_traced(between(accounted, usage));
    windows_.push_back(
        {stacks, flows, opened + (window.length < kSecond ? kPoolWarmUp : 0), at_close.elapsed});
  }

  void detach(TracingCost cost) {
    sessions_.stop_all(failure_ ? kSecond : kRundownTimeout);
    const bool was_there = !has_hung_up_;
    while (std::ranges::any_of(spooled_, [](const auto& entry) { return entry.second.is_open(); }))
      take_updates(kUpdateInterval);

    Warnings& warnings = context_.warnings;
    if (!was_there) warnings.add(Warning::target_gone, "after " + format_duration(cost.duration));
    if (failure_ && was_there) warnings.add(Warning::session_refused, failure_->what());
    if (bytes_ > kMaxCaptureBytes)
      warnings.add(Warning::capture_full, "after " + format_duration(cost.duration));
    if (context_.stop.raised()) warnings.add(Warning::interrupted);
    add_marks(cost);
    if (failure_ && marks_.size() == 1) throw Error(*failure_);
  }

  void add_marks(TracingCost cost) {
    const nettrace::TraceHeader header = spooled_.at(code_).header().value_or(nettrace::TraceHeader{});
    // The trace uses our monotonic clock, unless the process is in a time namespace of its own.
    const bool is_our_clock =
        header.start_ticks <= began_at_ && header.start_ticks > began_at_ - kAnswerTimeout;
    const auto ticks_at = [&](Nanos time) { return is_our_clock ? time : header.ticks_at(time - began_at_); };
    const auto interval = [](Ticks from, Ticks until) {
      return ByteWriter().fixed<Ticks>(from).fixed<Ticks>(until);
    };

    Nanos traced = 0;
    for (const Window& window : windows_) {
      const SpooledSession& flows = spooled_.at(window.flows);
      const std::optional<nettrace::TraceHeader>& first = spooled_.at(window.stacks).header();
      if (!first || !flows.header()) continue;
      const Ticks from = ticks_at(window.opened);
      const Ticks until =
          std::max(from, flows.counts().requests > 0 ? flows.latest() : ticks_at(window.closed));
      marks_.push_back({types_.intern(window_mark_type()), first->start_ticks, interval(from, until)});
      traced += window.closed - window.opened;
    }
    cost.is_unbroken = windows_.size() == 1 && traced >= cost.duration - std::min(cost.duration / 5, kSecond);
    marks_.push_back(
        {types_.intern(cost_mark_type()), ticks_at(began_at_ + cost.duration), cost_mark_payload(cost)});

    for (const auto& [id, session] : spooled_) {
      std::uint64_t untold = session.lost_events();
      for (const nettrace::Gap gap : session.gaps()) {
        const Ticks from = std::max(gap.from, session.header().value_or(header).start_ticks);
        // The code session loses only names, which no request's path depends on, so its gap is empty.
        marks_.push_back(
            {types_.intern(gap_mark_type()), id == code_ ? header.start_ticks : from,
             id == code_ ? interval(header.start_ticks, header.start_ticks) : interval(from, gap.until),
             std::exchange(untold, 0)});
      }
    }
  }

  struct Window {
    SessionId stacks{};
    SessionId flows{};
    Nanos opened = 0;
    Nanos closed = 0;
  };

  const CaptureContext& context_;
  const Process& process_;
  std::string version_;
  nettrace::TypeTable types_;
  std::map<SessionId, SpooledSession> spooled_;
  EventSessions sessions_;
  SessionId code_{};
  std::vector<Window> windows_;
  std::vector<Mark> marks_;
  Nanos began_at_ = 0;
  Nanos time_on_ = 0;  // How long the session that ended last was on.
  std::uint64_t bytes_ = 0;
  bool has_hung_up_ = false;
  std::optional<Error> failure_;
};

}  // namespace

Recording record_requests(ProcessId pid, const SourceOptions& source, const CaptureContext& context) {
  SavedCopy copy({source.save, source.cache_series, kTraits.trace_extension}, context.warnings);
  const auto merged = std::make_shared<Spool>();
  const DiagnosticsSocket socket(pid);
  RequestCapture capture(socket, context);
  capture.run(source.duration.value_or(kDefaultDuration), source.max_overhead.value_or(kDefaultMaxOverhead));
  capture.write([&](Bytes bytes) {
    merged->write(bytes);
    copy.write(bytes);
  });
  return {capture.name(), copy.commit(), merged};
}

}  // namespace longpole::dotnet
