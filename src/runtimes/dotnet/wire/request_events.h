// The events that tell where a request's time went, and the marks that we add to a recording of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/byte_writer.h"
#include "model/tracing_report.h"
#include "runtimes/dotnet/wire/event.h"
#include "runtimes/dotnet/wire/per_type.h"

namespace longpole::dotnet {

inline constexpr std::string_view kHostingProvider = "Microsoft.AspNetCore.Hosting";
inline constexpr std::string_view kTaskProvider = "System.Threading.Tasks.TplEventSource";
inline constexpr std::string_view kPoolProvider = "System.Diagnostics.Eventing.FrameworkEventSource";
inline constexpr std::string_view kDiagnosticProvider = "Microsoft-Diagnostics-DiagnosticSource";
inline constexpr std::string_view kSampleProvider = "Microsoft-DotNETCore-SampleProfiler";
// What a sample's payload holds when its thread was outside managed code.
inline constexpr std::uint32_t kInNativeCode = 1;
inline constexpr std::string_view kRouteEvent = "Microsoft.AspNetCore.Routing.EndpointMatched";
// One or the other comes just before a request stops.
inline constexpr std::string_view kResponseEvent = "Microsoft.AspNetCore.Hosting.EndRequest";
inline constexpr std::string_view kFailureEvent = "Microsoft.AspNetCore.Hosting.UnhandledException";

// Events are in time order, so one dated this far back shows that the clock has stepped back.
inline constexpr Nanos kClockStep = 50 * kMillisecond;

enum class RequestEvent : std::uint8_t {
  other,
  request_start,
  request_stop,
  diagnostic,
  task_completed,
  wait_begin,
  wait_end,
  continuation_end,
  enqueue,
  dequeue,
  timer_set,
  timer_fired,
  contention_start,
  contention_stop,
  gc_triggered,
  gc_start,
  suspend_begin,
  restart_begin,  // Not the restart's end, which may be logged long after threads run again.
  thread_sample,
  window_mark,
  gap_mark,
  cost_mark
};

RequestEvent request_event_of(const nettrace::EventType& type);

// Caches request_event_of() for the types of one TypeTable.
class RequestEvents {
 public:
  RequestEvent operator()(const nettrace::EventType& type) { return known_.get(type, request_event_of); }

 private:
  PerType<RequestEvent> known_;
};

// The id that all of a request's events share. Zero if there is none.
std::uint64_t activity_of(const nettrace::Event& event);

// A window's mark comes before its first event, and a gap's before the first event lost. Both hold two
// readings of the trace's clock.
nettrace::EventType window_mark_type();
nettrace::EventType gap_mark_type();
nettrace::EventType cost_mark_type();
ByteWriter cost_mark_payload(const TracingCost& cost);
std::optional<TracingCost> parse_cost_mark(Bytes payload);

}  // namespace longpole::dotnet
