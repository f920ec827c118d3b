#include "runtimes/dotnet/live/memory_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "recording/saved_copy.h"
#include "runtimes/dotnet/live/rundown_schedule.h"
#include "runtimes/dotnet/live/sampling_budget.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/live/sessions/session_merger.h"
#include "runtimes/dotnet/memory/memory_pass.h"

namespace longpole::dotnet {
namespace {

using Content = SessionMerger::Content;

constexpr Nanos kLongestWait = 100 * kMillisecond;
constexpr Nanos kPromptPatience = 2 * kSecond;
constexpr Nanos kLastRundownTimeout = 20 * kSecond;
// Continuous sampling stops unless it is renewed this often, so that it ends if our output blocks.
constexpr Nanos kSamplingLease = kSecond;

// Room to sort a few tenths of a second of events: with continuous sampling, and without it.
constexpr std::size_t kBusySortingBytes = 64 << 20;
constexpr std::size_t kQuietSortingBytes = 4 << 20;

class MemoryWatch {
 public:
  MemoryWatch(const DiagnosticsSocket& socket, SavedCopy* copy, MemoryQuery query, StackTable& stacks,
              MemorySinks sinks, const CaptureContext& context)
      : context_(context),
        process_(socket.process()),
        query_(query),
        is_saved_(copy != nullptr),
        version_(ask_runtime_version(socket, [&] { return context.stop.raised(); })),
        pass_(code_, stacks, {.with_survivors = query.leaks}, context.warnings),
        merger_(
            pass_,
            query.leaks || query.allocations == Allocations::on ? kBusySortingBytes : kQuietSortingBytes,
            is_saved_ ? [copy](Bytes bytes) { copy->write(bytes); } : std::function<void(Bytes)>(),
            [this](std::size_t frames) { budget_.on_sample(frames); }, context.warnings),
        sessions_(socket) {
    pass_.add_sink(sinks.patient, kForever);
    if (sinks.prompt != nullptr) pass_.add_sink(*sinks.prompt, kPromptPatience);
  }

  MemoryOrigin run(Nanos duration) {
    attach(code_session());  // First, so that it stops last and leaves nothing costly behind.
    attach(collections_session(version_, query_));
    if (!context_.stop.raised()) start_rundown();
    while (!context_.stop.raised() && !has_hung_up_ && merger_.now() < duration) {
      steer_sampling();
      if (pass_.namer().has_open_stacks() && may_take_rundown()) start_rundown();
      const bool awaits_burst = samples_in_bursts() && burst_ == SessionId::none && !is_runtime_busy();
      const Nanos next_burst = std::max(budget_.next_start(), extras_from_);
      take_updates(std::min(duration, awaits_burst ? next_burst : kForever) - merger_.now());
    }
    return detach();
  }

 private:
  [[nodiscard]] bool samples_in_bursts() const {
    return query_.allocations == Allocations::automatic && !query_.leaks;
  }

  // The runtime takes one command at a time, and stopping a session keeps it busy.
  [[nodiscard]] bool is_runtime_busy() const {
    return rundown_ != SessionId::none || reset_ != SessionId::none;
  }

  SessionId start(const SessionRequest& request, Content content, Nanos lifetime, double scale = 1) {
    const SessionId session = sessions_.start(request, lifetime);
    merger_.open(session, content, scale);
    running_.insert(session);
    return session;
  }

  void attach(const SessionRequest& request) {
    const Nanos deadline = monotonic_now() + kAnswerTimeout + kSecond;
    const SessionId session = start(request, Content::everything, kForever);
    while (!merger_.has_begun(session)) {
      if (start_failure_) throw Error(*start_failure_);
      if (context_.stop.raised() || has_hung_up_ || monotonic_now() > deadline) {
        // Once one session has begun, the user has been told so, and is owed an answer and a file.
        if (merger_.now() > 0) return;
        if (context_.stop.raised())
          throw Error("stopped before the process answered", "Let it run for a few seconds.");
        throw Error(
            fmt::format("process {} accepted a session but sent no trace that can be read", process_.pid),
            "Check that it is still running, and is .NET 6 or later.");
      }
      take_updates(kLongestWait);
    }
  }

  void take_updates(Nanos timeout) {
    const std::vector<SessionUpdate> batch = sessions_.take(std::clamp<Nanos>(timeout, 0, kLongestWait));
    const Nanos taken_at = merger_.now();
    for (const SessionUpdate& update : batch) {
      bytes_ += update.bytes.size();
      if (!merger_.feed(update.session, update.bytes)) sessions_.stop_in(update.session, 0);
      if (update.ending) on_ended(update);
    }
    context_.on_progress(bytes_);
    const Nanos reached = merger_.release(taken_at);
    if (settling_rundown_ && reached >= settling_rundown_->ended) close_stacks();
    if (merger_.now() > 0) pass_.advance_to(std::min(reached, ended_at_));
  }

  void on_ended(const SessionUpdate& update) {
    running_.erase(update.session);
    const SessionMerger::Totals totals = merger_.close(update.session);
    const bool has_failed = update.ending != SessionEnding::stopped;
    if (update.ending == SessionEnding::unanswered) {
      is_unanswering_ = true;
      context_.warnings.add(Warning::stop_unanswered);
    }
    if (update.session == burst_) {
      burst_ = SessionId::none;
      const bool needs_reset = budget_.end(merger_.now(), update.time_on);
      if (has_failed) {
        pause_extras(update);
      } else if (needs_reset && ended_at_ == kForever) {
        reset_ = start(reset_session(), Content::nothing, 0);
      }
    } else if (update.session == reset_) {
      reset_ = SessionId::none;
    } else if (update.session == rundown_) {
      rundown_ = SessionId::none;
      rundowns_.on_rundown(merger_.now(), totals.busy_time);
      settling_rundown_ = {totals.has_whole_rundown ? totals.started : -kForever, merger_.now()};
      last_rundown_was_whole_ = totals.has_whole_rundown;
      if (has_failed) pause_extras(update);
    } else {
      has_hung_up_ = has_hung_up_ || ended_at_ == kForever || update.ending == SessionEnding::hung_up;
      start_failure_ = update.error;
    }
  }

  // Starts no bursts or rundowns for a while. Otherwise commands would pile up for a process that is stopped,
  // or busy with another tool.
  void pause_extras(const SessionUpdate& update) {
    extras_from_ = merger_.now() + 30 * kSecond;
    if (update.error && ended_at_ == kForever && !process_.has_exited()) {
      context_.warnings.add(Warning::session_refused, update.error->what());
    }
  }

  void steer_sampling() {
    if (!samples_in_bursts()) return;
    const Nanos now = merger_.now();
    if (burst_ != SessionId::none) {
      burst_is_ending_ = burst_is_ending_ || budget_.is_overspent(now);
      if (burst_is_ending_ || burst_is_unbroken_)
        sessions_.stop_in(burst_, burst_is_ending_ ? 0 : kSamplingLease);
    } else if (!is_runtime_busy() && now >= std::max(budget_.next_start(), extras_from_)) {
      const SamplingBudget::Burst burst = budget_.start(now);
      burst_is_unbroken_ = burst.length == kForever;
      burst_is_ending_ = false;
      burst_ = start(samples_session(version_), Content::samples, burst.length, burst.scale);
      if (burst_is_unbroken_) sessions_.stop_in(burst_, kSamplingLease);
    }
  }

  // A rundown would delay the end of a timed burst.
  [[nodiscard]] bool may_take_rundown() const {
    const Nanos now = merger_.now();
    return !is_runtime_busy() && !settling_rundown_ && (burst_ == SessionId::none || burst_is_unbroken_) &&
           rundowns_.allows(now) && now >= extras_from_;
  }

  void start_rundown() { rundown_ = start(rundown_session(), Content::rundown, 0); }

  void close_stacks() {
    if (settling_rundown_) pass_.namer().after_rundown(settling_rundown_->began);
    settling_rundown_.reset();
  }

  void end_sessions(Nanos timeout) {
    sessions_.stop_all(timeout);
    while (!running_.empty()) take_updates(kLongestWait);
  }

  MemoryOrigin detach() {
    ended_at_ = merger_.now();
    // A rundown in progress delays the other stops, and the more so the larger the process.
    const bool is_large = rundown_ != SessionId::none && merger_.has_begun(rundown_);
    end_sessions(is_large ? 2 * EventSessions::kStopTimeout : EventSessions::kStopTimeout);
    merger_.release_all(ended_at_);
    close_stacks();

    // Other readers of a saved file name an address only from a rundown that comes after it.
    const bool is_there = !has_hung_up_ && !is_unanswering_;
    if (is_there && (is_saved_ || pass_.namer().has_open_stacks())) {
      start_rundown();
      end_sessions(kLastRundownTimeout);
    }
    merger_.finish();
    pass_.advance_to(ended_at_);
    pass_.finish();
    if (has_hung_up_) context_.warnings.add(Warning::target_gone, "after " + format_duration(ended_at_));
    return origin();
  }

  [[nodiscard]] MemoryOrigin origin() const {
    MemoryOrigin origin{
        .name = fmt::format("process {} ({}, .NET {})", process_.pid, process_.name, version_),
        .followed_objects = query_.leaks};
    origin.why_unnamed = "that code is not a managed method, or was freed before it could be listed";
    if (!last_rundown_was_whole_) origin.why_unnamed = "the process did not finish listing its methods";
    if (has_hung_up_) origin.why_unnamed = "the process ended before it could list that code";
    if (query_.allocations == Allocations::off) return origin;

    const auto elapsed = static_cast<double>(std::max<Nanos>(ended_at_, 1));
    const double share_on = samples_in_bursts() ? static_cast<double>(budget_.time_on()) / elapsed : 1;
    origin.cpu_share = static_cast<double>(budget_.spent()) / elapsed;
    origin.method =
        fmt::format("Allocation sampling was on {:.0f}% of the time, at an estimated {:.1f}% of a core{}.",
                    100 * std::min(share_on, 1.0), 100 * *origin.cpu_share,
                    query_.leaks ? "; following objects also lengthens each pause" : "");
    return origin;
  }

  struct SettlingRundown {
    Nanos began = 0;
    Nanos ended = 0;
  };

  const CaptureContext& context_;
  const Process& process_;
  MemoryQuery query_;
  bool is_saved_;
  std::string version_;
  CodeMap code_;
  MemoryPass pass_;
  SamplingBudget budget_;
  RundownSchedule rundowns_;
  SessionMerger merger_;
  EventSessions sessions_;

  std::set<SessionId> running_;
  SessionId burst_{};
  bool burst_is_unbroken_ = false;
  bool burst_is_ending_ = false;
  SessionId reset_{};
  SessionId rundown_{};
  std::optional<SettlingRundown> settling_rundown_;  // Ended, but some of its events may be unsorted yet.
  bool last_rundown_was_whole_ = false;
  Nanos extras_from_ = 0;
  Nanos ended_at_ = kForever;
  bool has_hung_up_ = false;
  bool is_unanswering_ = false;
  std::optional<Error> start_failure_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

MemoryOrigin watch_process_memory(ProcessId pid, Nanos duration, const std::string& save, MemoryQuery query,
                                  StackTable& stacks, MemorySinks sinks, const CaptureContext& context) {
  SavedCopy copy({save}, context.warnings);
  const DiagnosticsSocket socket(pid);
  MemoryOrigin origin =
      MemoryWatch(socket, save.empty() ? nullptr : &copy, query, stacks, sinks, context).run(duration);
  origin.file = copy.commit();
  return origin;
}

}  // namespace longpole::dotnet
