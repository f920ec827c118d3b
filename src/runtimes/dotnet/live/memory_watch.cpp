#include "runtimes/dotnet/live/memory_watch.h"

#include <fmt/format.h>

#include <algorithm>

#include "recording/saved_copy.h"
#include "runtimes/dotnet/live/sampling_budget.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/live/sessions/session_set.h"
#include "runtimes/dotnet/memory/memory_pass.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kPromptPatience = 2 * kSecond;
// Continuous sampling stops unless it is renewed this often, so that it ends if our output blocks.
constexpr Nanos kSamplingLease = kSecond;

// Room to sort a few tenths of a second of events: with continuous sampling, and without it.
constexpr std::size_t kBusySortingBytes = 64 << 20;
constexpr std::size_t kQuietSortingBytes = 4 << 20;

class MemoryWatch {
 public:
  MemoryWatch(Transport& transport, SavedCopy* copy, MemoryQuery query, StackTable& stacks, MemorySinks sinks,
              const CaptureContext& context)
      : context_(context),
        query_(query),
        is_saved_(copy != nullptr),
        pass_(code_, stacks, {.with_survivors = query.leaks}, context.warnings),
        sessions_(
            transport,
            {pass_,
             query.leaks || query.allocations == Allocations::on ? kBusySortingBytes : kQuietSortingBytes,
             is_saved_ ? [copy](Bytes bytes) { copy->write(bytes); } : std::function<void(Bytes)>(),
             [this](std::size_t frames) { budget_.on_sample(frames); }},
            {.on_ended = [this](const SessionSet::Ended& ended) { on_ended(ended); }}, context) {
    pass_.add_sink(sinks.patient, kForever);
    if (sinks.prompt != nullptr) pass_.add_sink(*sinks.prompt, kPromptPatience);
  }

  MemoryOrigin run(Nanos duration) {
    sessions_.attach(code_session());
    sessions_.attach(collections_session(sessions_.version(), query_));
    if (!sessions_.is_over()) sessions_.start_rundown();
    while (!sessions_.is_over() && sessions_.now() < duration) {
      steer_sampling();
      if (pass_.namer().has_open_stacks() && may_take_rundown()) sessions_.start_rundown();
      const bool awaits_burst = samples_in_bursts() && burst_ == SessionId::none && !is_runtime_busy();
      const Nanos next_burst = std::max(budget_.next_start(), sessions_.extras_from());
      const Nanos reached =
          sessions_.pump(std::min(duration, awaits_burst ? next_burst : kForever) - sessions_.now());
      if (settling_rundown_ && reached >= settling_rundown_->ended) close_stacks();
      pass_.advance_to(reached);
    }
    return detach();
  }

 private:
  [[nodiscard]] bool samples_in_bursts() const {
    return query_.allocations == Allocations::automatic && !query_.leaks;
  }

  // The runtime takes one command at a time, and stopping a session keeps it busy.
  [[nodiscard]] bool is_runtime_busy() const {
    return sessions_.is_in_rundown() || sessions_.is_running(reset_);
  }

  void on_ended(const SessionSet::Ended& ended) {
    if (ended.session == burst_) {
      burst_ = SessionId::none;
      const bool needs_reset = budget_.end(sessions_.now(), ended.time_on);
      if (needs_reset && ended.was_stopped && ended_at_ == kForever)
        reset_ = sessions_.start(reset_session(), SessionSet::Content::nothing, 0);
    } else if (ended.was_rundown) {
      settling_rundown_ = {ended.totals.has_whole_rundown ? ended.totals.started : -kForever,
                           sessions_.now()};
      last_rundown_was_whole_ = ended.totals.has_whole_rundown;
    }
  }

  void steer_sampling() {
    if (!samples_in_bursts()) return;
    const Nanos now = sessions_.now();
    if (burst_ != SessionId::none) {
      burst_is_ending_ = burst_is_ending_ || budget_.is_overspent(now);
      if (burst_is_ending_ || burst_is_unbroken_)
        sessions_.stop_in(burst_, burst_is_ending_ ? 0 : kSamplingLease);
    } else if (!is_runtime_busy() && now >= budget_.next_start() && sessions_.may_start_extras()) {
      const SamplingBudget::Burst burst = budget_.start(now);
      burst_is_unbroken_ = burst.length == kForever;
      burst_is_ending_ = false;
      burst_ = sessions_.start(samples_session(sessions_.version()), SessionSet::Content::samples,
                               burst.length, burst.scale);
      if (burst_is_unbroken_) sessions_.stop_in(burst_, kSamplingLease);
    }
  }

  // A rundown would delay the end of a timed burst.
  [[nodiscard]] bool may_take_rundown() const {
    return !is_runtime_busy() && !settling_rundown_ && (burst_ == SessionId::none || burst_is_unbroken_) &&
           sessions_.affords_rundown();
  }

  void close_stacks() {
    if (settling_rundown_) pass_.namer().after_rundown(settling_rundown_->began);
    settling_rundown_.reset();
  }

  MemoryOrigin detach() {
    ended_at_ = sessions_.now();
    sessions_.stop_all(ended_at_);
    close_stacks();
    // Other readers of a saved file name an address only from a rundown that comes after it.
    if (is_saved_ || pass_.namer().has_open_stacks()) sessions_.take_last_rundown();
    sessions_.finish();
    pass_.advance_to(ended_at_);
    pass_.finish();
    if (sessions_.has_hung_up())
      context_.warnings.add(Warning::target_gone, "after " + format_duration(ended_at_));
    return origin();
  }

  [[nodiscard]] MemoryOrigin origin() const {
    MemoryOrigin origin{.name = sessions_.name(), .followed_objects = query_.leaks};
    origin.why_unnamed = "that code is not a managed method, or was freed before it could be listed";
    if (!last_rundown_was_whole_) origin.why_unnamed = "the process did not finish listing its methods";
    if (sessions_.has_hung_up()) origin.why_unnamed = "the process ended before it could list that code";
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

  MemoryQuery query_;
  bool is_saved_;

  CodeMap code_;
  MemoryPass pass_;
  SamplingBudget budget_;

  SessionId burst_{};
  bool burst_is_unbroken_ = false;
  bool burst_is_ending_ = false;
  SessionId reset_{};

  std::optional<SettlingRundown> settling_rundown_;  // Ended, but some of its events may be unsorted yet.
  bool last_rundown_was_whole_ = false;

  Nanos ended_at_ = kForever;
  SessionSet sessions_;
};

}  // namespace

MemoryOrigin watch_process_memory(Transport& transport, Nanos duration, const std::string& save,
                                  MemoryQuery query, StackTable& stacks, MemorySinks sinks,
                                  const CaptureContext& context) {
  SavedCopy copy({save}, context.warnings);

  MemoryOrigin origin =
      MemoryWatch(transport, save.empty() ? nullptr : &copy, query, stacks, sinks, context).run(duration);
  origin.file = copy.commit();
  return origin;
}

}  // namespace longpole::dotnet
