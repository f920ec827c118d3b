#include "runtimes/dotnet/live/memory_watch.h"

#include <fmt/format.h>

#include <algorithm>

#include "recording/host_file.h"
#include "recording/saved_copy.h"
#include "runtimes/dotnet/live/allocation_sampler.h"
#include "runtimes/dotnet/live/heap_graph_capture.h"
#include "runtimes/dotnet/live/heap_layout.h"
#include "runtimes/dotnet/live/requests/request_sessions.h"
#include "runtimes/dotnet/live/sessions/memory_sessions.h"
#include "runtimes/dotnet/live/sessions/session_set.h"
#include "runtimes/dotnet/memory/memory_pass.h"
#include "runtimes/dotnet/wire/pass_pair.h"
#include "runtimes/process_relay.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kPromptPatience = 2 * kSecond;
// A stuck finalizer and threads that multiply are each looked into for a moment, and not again for long.
constexpr Nanos kFinalizerLook = 10 * kMillisecond;
constexpr Nanos kThreadStartsLook = 2 * kSecond;
constexpr Nanos kRestBetweenLooks = 60 * kSecond;
constexpr std::uint64_t kThreadsWorthALook = 20;

// Room to sort a few tenths of a second of events: with continuous sampling, and without it.
constexpr std::size_t kBusySortingBytes = 64 << 20;
constexpr std::size_t kQuietSortingBytes = 4 << 20;

class MemoryWatch {
 public:
  MemoryWatch(Transport& transport, SavedCopy* copy, MemoryQuery query, StackTable& stacks, MemorySinks sinks,
              const std::optional<Process>& process, const CaptureContext& context)
      : context_(context),
        sinks_(sinks),
        process_(process),
        query_(query),
        is_saved_(copy != nullptr),
        pass_(code_, stacks, {.with_survivors = query.leaks}, context.warnings),
        sessions_(
            transport,
            {passes_,
             query.leaks || query.allocations == Allocations::on ? kBusySortingBytes : kQuietSortingBytes,
             is_saved_ ? [copy](Bytes bytes) { copy->write(bytes); } : std::function<void(Bytes)>(),
             [this](std::size_t frames) { sampler_.on_sample(frames); }},
            {.on_ended = [this](const SessionSet::Ended& ended) { on_ended(ended); }}, context) {
    pass_.add_sink(sinks.patient, kForever);
    if (sinks.prompt != nullptr) pass_.add_sink(*sinks.prompt, kPromptPatience);
  }

  MemoryOrigin run(Nanos duration) {
    sessions_.attach(code_session());
    sessions_.attach(collections_session(sessions_.version(), query_));
    if (!sessions_.is_over()) sessions_.start_rundown();
    while (!sessions_.is_over() && sessions_.now() < duration) {
      if (samples_in_bursts()) sampler_.steer({pass_.heap_bytes(), pass_.has_mix_changed()});
      if (pass_.namer().has_open_stacks() && may_take_rundown()) sessions_.start_rundown();
      if (!sessions_.is_in_rundown()) measure_process();
      const Nanos reached = sessions_.pump(
          std::min(duration, samples_in_bursts() ? sampler_.next_due() : kForever) - sessions_.now());
      if (settling_rundown_ && reached >= settling_rundown_->ended) close_stacks();
      pass_.advance_to(reached);
    }
    return detach();
  }

  [[nodiscard]] const ProcessEvidence& evidence() const { return evidence_; }

  // Throws Error if there is none. That waits until here, since the recording is worth saving all the same.
  HeapGraph heap_graph() {
    if (refusal_) throw Error(*refusal_);
    return graph_.finish(sessions_.transport().owner());
  }

 private:
  [[nodiscard]] bool samples_in_bursts() const {
    return query_.allocations == Allocations::automatic && !query_.leaks;
  }

  // The first rundown takes memory in the service, so the measuring starts after it.
  void measure_process() {
    if (!relay_) pass_.add_sink(relay_.emplace(process_, memory_gauge_of(process_), sinks_), 0);
    if (sessions_.now() < next_look_ || !sessions_.may_start_extras() ||
        query_.allocations == Allocations::off)
      return;
    const std::uint64_t threads = relay_->monitor().threads();
    if (fewest_threads_ == 0 || threads < fewest_threads_) fewest_threads_ = threads;
    if (pass_.finalizers_stuck_for() >= kSecond) {
      sessions_.start(sampler_session(), SessionSet::Content::everything, kFinalizerLook);
    } else if (threads >= fewest_threads_ + kThreadsWorthALook) {
      sessions_.start(thread_starts_session(), SessionSet::Content::everything, kThreadStartsLook);
      fewest_threads_ = threads;
    } else {
      return;
    }
    next_look_ = sessions_.now() + kRestBetweenLooks;
  }

  void on_ended(const SessionSet::Ended& ended) {
    sampler_.on_ended(ended);
    if (ended.was_rundown) {
      settling_rundown_ = {ended.totals.has_whole_rundown ? ended.totals.started : -kForever,
                           sessions_.now()};
      last_rundown_was_whole_ = ended.totals.has_whole_rundown;
    }
  }

  [[nodiscard]] bool may_take_rundown() const {
    return !settling_rundown_ && sampler_.allows_rundown() && sessions_.affords_rundown();
  }

  void close_stacks() {
    if (settling_rundown_) pass_.namer().after_rundown(settling_rundown_->began);
    settling_rundown_.reset();
  }

  MemoryOrigin detach() {
    ended_at_ = sessions_.now();
    sampler_.retire();
    if (relay_) relay_->stop();
    sessions_.stop_all(ended_at_);
    close_stacks();
    if (query_.holders) take_heap_graph();
    // Other readers of a saved file name an address only from a rundown that comes after it.
    if (is_saved_ || graph_.has_walk() || pass_.namer().has_open_stacks()) sessions_.take_last_rundown();
    sessions_.finish();
    pass_.advance_to(ended_at_);
    pass_.finish();
    if (relay_) evidence_ = relay_->finish();
    if (sessions_.has_hung_up())
      context_.warnings.add(Warning::target_gone, "after " + format_duration(ended_at_));
    return origin();
  }

  void take_heap_graph() {
    try {
      if (!sessions_.is_answering())
        throw Error(sessions_.transport().owner() + " went away before its heap graph could be taken",
                    "Check that it is still running.");
      if (context_.stop.raised())
        throw Error("stopped before the heap graph was taken",
                    "Let it run to its end, or give a shorter --duration.");
      pass_.advance_to(ended_at_);
      capture_heap_graph(sessions_, graph_, pass_.heap_bytes(), query_.max_pause, context_);
    } catch (const Error& error) {
      refusal_ = error;
    }
  }

  [[nodiscard]] MemoryOrigin origin() const {
    MemoryOrigin origin{.name = sessions_.name(), .followed_objects = query_.leaks};
    origin.why_unnamed = "that code is not a managed method, or was freed before it could be listed";
    if (!last_rundown_was_whole_) origin.why_unnamed = "the process did not finish listing its methods";
    if (sessions_.has_hung_up()) origin.why_unnamed = "the process ended before it could list that code";
    if (query_.allocations == Allocations::off) return origin;

    const auto elapsed = static_cast<double>(std::max<Nanos>(ended_at_, 1));
    const double share_on =
        samples_in_bursts() ? static_cast<double>(sampler_.budget().time_on()) / elapsed : 1;
    origin.cpu_share = static_cast<double>(sampler_.budget().spent()) / elapsed;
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
  MemorySinks sinks_;
  const std::optional<Process>& process_;
  MemoryQuery query_;
  bool is_saved_;

  CodeMap code_;
  MemoryPass pass_;
  HeapGraphPass graph_;
  PassPair passes_{pass_, graph_};
  std::optional<Error> refusal_;

  std::optional<ProcessRelay> relay_;
  ProcessEvidence evidence_;
  std::uint64_t fewest_threads_ = 0;
  Nanos next_look_ = 0;

  std::optional<SettlingRundown> settling_rundown_;  // Ended, but some of its events may be unsorted yet.
  bool last_rundown_was_whole_ = false;

  Nanos ended_at_ = kForever;
  SessionSet sessions_;
  AllocationSampler sampler_{sessions_, true};
};

}  // namespace

MemoryOrigin watch_process_memory(Transport& transport, Nanos duration, const std::string& save,
                                  MemoryQuery query, StackTable& stacks, MemorySinks sinks,
                                  const std::optional<Process>& process, const CaptureContext& context) {
  SavedCopy copy({save}, context.warnings);
  MemoryWatch watch(transport, save.empty() ? nullptr : &copy, query, stacks, sinks, process, context);
  MemoryOrigin origin = watch.run(duration);
  origin.file = copy.commit();
  save_evidence(origin.file, {}, watch.evidence(), context.warnings);
  if (query.holders) origin.heap_graph = std::make_shared<HeapGraph>(watch.heap_graph());
  return origin;
}

}  // namespace longpole::dotnet
