// The pass that turns a process's events into requests with their critical paths.
//
// Stacks are named as their events pass, so the map of code should already hold what a rundown would say.
// Request events alone are enough to time requests.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/tracing_report.h"
#include "runtimes/dotnet/requests/flow_tracker.h"
#include "runtimes/dotnet/requests/request_finder.h"
#include "runtimes/dotnet/symbols/stack_namer.h"
#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {

// What is known only once all the events have passed.
struct TracedRequests {
  RequestCatalog catalog;
  TracingReport report;
  RequestCounts counts;
  std::uint64_t samples = 0;
  std::vector<std::string> missing;  // The kinds of event that the recording lacks, in words.
  double unnamed_share = 0;          // The share of stacks with a frame that has no name.
};

class RequestTracer : public EventPass {
 public:
  enum class Purpose : std::uint8_t {
    explain,
    time  // For a sink that takes no paths. Keeps a few megabytes of history, and almost no stacks.
  };

  static constexpr std::size_t kStepsToExplain = 1'000'000;
  static constexpr std::size_t kMaxWindowsListed = 10'000;

  RequestTracer(CodeMap& code, StackTable& stacks, RequestSink& sink, Warnings& warnings,
                Purpose purpose = Purpose::explain, std::size_t max_steps = kStepsToExplain);

  void begin(const nettrace::TraceHeader& header) override;
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  bool wants_stack(const nettrace::EventType& type) override;
  void on_event(const nettrace::Event& event) override;
  void on_lost(std::uint64_t events) override;

  // For a source that knows when events were lost. It can be called before begin().
  void note_gap(Nanos from, Nanos until) { finder_.note_gap(from, until); }
  // Says that every event up to this time has arrived.
  void advance_to(Nanos time);
  TracedRequests finish();

 private:
  [[nodiscard]] std::uint64_t seen(RequestEvent kind) const { return seen_.at(index_of(kind)); }
  void check_clock(Nanos time);
  StackId name(std::span<const Address> addresses);
  StackId site_in(std::span<const Address> addresses);
  StackId completer_of(std::span<const Address> addresses);
  void on_request_event(RequestEvent kind, const nettrace::Event& event, Occurrence at);
  void on_diagnostic(ByteCursor payload, std::uint64_t activity);
  void on_task_event(RequestEvent kind, const nettrace::Event& event, Occurrence at);
  void on_pool_event(RequestEvent kind, const nettrace::Event& event, Occurrence at);
  void on_runtime_event(RequestEvent kind, const nettrace::Event& event, Occurrence at);
  void on_mark(RequestEvent kind, const nettrace::Event& event);
  void list_missing(TracedRequests& traced) const;

  Warnings& warnings_;
  RequestSink& sink_;
  Purpose purpose_;
  StackNamer namer_;
  History history_;
  FlowTracker flows_;
  RequestFinder finder_;
  nettrace::TraceHeader header_;
  RequestEvents request_events_;
  EventKinds code_events_;
  std::array<std::uint64_t, index_of(RequestEvent::cost_mark) + 1> seen_{};
  TracingReport report_;
  std::uint64_t stacks_seen_ = 0;
  std::uint64_t stacks_with_gaps_ = 0;
  Nanos now_ = 0;
  Nanos stepped_back_at_ = -1;
  Nanos overdue_checked_at_ = 0;
};

}  // namespace longpole::dotnet
