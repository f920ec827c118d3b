// The events that tell where a request's time went.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "runtimes/dotnet/wire/event.h"
#include "runtimes/dotnet/wire/per_type.h"

namespace longpole::dotnet {

inline constexpr std::string_view kHostingProvider = "Microsoft.AspNetCore.Hosting";
inline constexpr std::string_view kTaskProvider = "System.Threading.Tasks.TplEventSource";
inline constexpr std::string_view kPoolProvider = "System.Diagnostics.Eventing.FrameworkEventSource";
inline constexpr std::string_view kDiagnosticProvider = "Microsoft-Diagnostics-DiagnosticSource";
inline constexpr std::string_view kNpgsqlProvider = "Npgsql.Sql";
inline constexpr std::string_view kSampleProvider = "Microsoft-DotNETCore-SampleProfiler";
// Starts the name of a task that runs an async method.
inline constexpr std::string_view kAsyncMethodPrefix = "Async: ";

// What a sample's payload holds when its thread was outside managed code.
inline constexpr std::uint32_t kInNativeCode = 1;

// Events are in time order, so one dated this far back shows that the clock has stepped back.
inline constexpr Nanos kClockStep = 50 * kMillisecond;

enum class RequestEvent : std::uint8_t {
  other,
  request_start,
  request_stop,
  diagnostic,
  listener_found,  // DiagnosticSource names each of the service's sources as a session starts.
  sql_command,
  task_named,  // An async method first waits, or some other task is made.
  named_task_ended,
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
  jit_start,
  exception_thrown,
  exception_caught,
  gc_triggered,
  gc_start,
  gc_end,
  suspend_begin,
  restart_begin,  // Not the restart's end, which may be logged long after threads run again.
  thread_sample,
  cpu_sample,
  on_demand_mark,
  socket_thread_mark,
  stall_begin_mark,
  stall_end_mark,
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
inline std::uint64_t activity_of(const nettrace::Guid& id) {
  const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(id);
  return (low | high) == 0 ? 0 : scramble(scramble(low) ^ high) | 1;
}

}  // namespace longpole::dotnet
