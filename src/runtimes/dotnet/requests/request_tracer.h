// The pass that turns a process's events into requests with their critical paths.
//
// Stacks are named as their events pass, so the map of code should already hold what a rundown would say.
// Request events alone are enough to time requests.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/tracing_report.h"
#include "paths/stopped_arrivals.h"
#include "runtimes/dotnet/requests/flow_tracker.h"
#include "runtimes/dotnet/requests/handler_runs.h"
#include "runtimes/dotnet/requests/request_finder.h"
#include "runtimes/dotnet/symbols/stack_namer.h"
#include "runtimes/dotnet/wire/diagnostic_event.h"
#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {

// What is known only once all the events have passed.
struct TracedRequests {
  RequestCatalog catalog;
  TracingReport report;
  RequestCounts counts;
  std::uint64_t unfinished = 0;  // Requests that had been open for a while where a stretch ended.
  std::uint64_t samples = 0;
  std::vector<std::string> missing;  // The kinds of event that the recording lacks, in words.
  double unnamed_share = 0;          // The share of stacks with a frame that has no name.
  bool has_managed_events = false;
  bool has_async_names = false;
  bool kept_stacks = false;  // longpole made the recording, and would have left them out if it could.
  std::vector<std::string> async_methods;  // With a handler: the user's that ran, most frequent first.
};

class RequestTracer : public EventPass {
 public:
  enum class Purpose : std::uint8_t {
    explain,
    time  // For a live stream. It keeps a few megabytes of history, and its paths have kinds but no stacks.
  };

  static constexpr std::size_t kStepsToExplain = 1'000'000;
  static constexpr std::size_t kMaxWindowsListed = 10'000;

  struct Options {
    Purpose purpose = Purpose::explain;
    std::size_t max_steps = kStepsToExplain;
    std::optional<Pattern> handler;
    int major_version = 0;  // Of the runtime, if it is known.
    HostFeed host;
  };

  RequestTracer(CodeMap& code, StackTable& stacks, RequestSink& sink, Warnings& warnings,
                const Options& options);

  void begin(const nettrace::TraceHeader& header) override;
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  bool wants_stack(const nettrace::EventType& type) override;
  void on_event(const nettrace::Event& event) override;
  void on_lost(std::uint64_t events) override;

  // For a source that knows when events were lost. It can be called before begin().
  void note_gap(Nanos from, Nanos until) { finder_.note_gap(from, until); }
  // Says that every event up to this time has arrived.
  void advance_to(Nanos time) {
    now_ = std::max(now_, time);
    if (now_ - overdue_checked_at_ >= kSecond) note_overdue();
  }
  // Whether a request has been on one thread for this long, with no event from it.
  [[nodiscard]] bool has_held_thread(Nanos length) const;
  // How long ago a request last ended.
  [[nodiscard]] Nanos since_last_stop() const { return now_ - std::max(stretch_start_, finder_.last_stop()); }
  TracedRequests finish();

 private:
  [[nodiscard]] std::uint64_t seen(RequestEvent kind) const { return seen_.at(index_of(kind)); }
  void check_clock(Nanos time);
  void note_sampler_tick();
  void note_overdue();
  StackId name(std::span<const Address> addresses, std::uint64_t key);
  StackId stack_of(const nettrace::Event& event);
  StackId site_of(const nettrace::Event& event);
  StackId completer_of(const nettrace::Event& event);
  void on_request_event(RequestEvent kind, const nettrace::Event& event, const Occurrence& at);
  void on_diagnostic(Bytes payload, const Occurrence& at);
  void on_sql_command(const nettrace::Event& event, Occurrence& at);
  void on_task_name(RequestEvent kind, const nettrace::Event& event, const Occurrence& at);
  void on_wait_begin(ByteCursor payload, std::uint32_t task, const nettrace::Event& event, Occurrence& at);
  void on_wait_end(std::uint32_t task, const nettrace::Event& event, Occurrence& at);
  void on_task_event(RequestEvent kind, const nettrace::Event& event, Occurrence& at);
  void on_pool_event(RequestEvent kind, const nettrace::Event& event, Occurrence& at);
  void on_runtime_event(RequestEvent kind, const nettrace::Event& event, Occurrence& at);
  void on_code_event(const nettrace::Event& event);
  void on_mark(RequestEvent kind, const nettrace::Event& event);
  [[nodiscard]] std::uint64_t request_of(const nettrace::Guid& activity) const;
  void note_sign(RequestEvent kind, const Occurrence& at, std::size_t code, bool was_idle = false);
  [[nodiscard]] bool puts_off_walks() const {
    return purpose_ == Purpose::explain && history_.states.is_on_demand();
  }
  void walk_finished();
  void for_each_unfinished(Nanos until, const OpenRequestVisitor& visit);
  void end_stretch(bool is_last);
  void list_missing(TracedRequests& traced) const;
  HostReport report_on_host();

  Warnings& warnings_;
  Purpose purpose_;
  StackNamer namer_;
  History history_;
  StoppedArrivals sink_;
  FlowTracker flows_;
  RequestFinder finder_;
  AsyncCalls async_calls_;
  AsyncStacks async_stacks_;
  std::optional<HandlerRuns> runs_;
  // Awaits come without stacks, so an event that has one is a second copy from a burst.
  bool is_by_names_ = false;
  bool knows_lock_owners_;
  bool has_lock_owner_ = false;
  bool has_events_ = false;
  Nanos longest_contention_ = 0;
  std::size_t steps_between_walks_;
  std::size_t walked_at_step_ = 0;
  // Npgsql gives each command an activity of its own. These lead back to its request's.
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> outer_activities_;
  nettrace::TraceHeader header_;
  RequestEvents request_events_;
  EventKinds code_events_;
  DiagnosticEvent diagnostic_;
  std::array<std::uint64_t, index_of(RequestEvent::cost_mark) + 1> seen_{};
  TracingReport report_;
  std::uint64_t stacks_seen_ = 0;
  std::uint64_t stacks_with_gaps_ = 0;
  Nanos now_ = 0;
  Nanos stretch_start_ = 0;
  std::optional<Nanos> window_end_;
  std::optional<Nanos> rundown_start_;  // Set if nothing but the rundown has come since then.
  std::uint64_t unfinished_ = 0;
  Nanos stepped_back_at_ = -1;
  Nanos first_event_ = 0;
  Nanos last_sample_ = 0;
  Nanos ticked_for_ = 0;  // How long the sampler has been seen to keep its beat.
  Nanos overdue_checked_at_ = 0;
};

}  // namespace longpole::dotnet
