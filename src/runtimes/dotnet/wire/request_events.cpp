#include "runtimes/dotnet/wire/request_events.h"

#include <array>
#include <utility>

#include "runtimes/dotnet/wire/marks.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

constexpr std::uint32_t id_of(MarkKind kind) {
  return static_cast<std::uint32_t>(kind);
}

struct ListedRequestEvent {
  std::string_view provider;
  std::uint32_t id = 0;
  RequestEvent event = RequestEvent::other;
};

constexpr auto kRequestEvents = std::to_array<ListedRequestEvent>({
    {kHostingProvider, 3, RequestEvent::request_start},
    {kHostingProvider, 4, RequestEvent::request_stop},
    {kTaskProvider, 9, RequestEvent::task_completed},
    {kTaskProvider, 10, RequestEvent::wait_begin},
    {kTaskProvider, 11, RequestEvent::wait_end},
    {kTaskProvider, 13, RequestEvent::continuation_end},
    {kTaskProvider, 14, RequestEvent::task_named},
    {kTaskProvider, 15, RequestEvent::named_task_ended},
    {kPoolProvider, 30, RequestEvent::enqueue},
    {kPoolProvider, 31, RequestEvent::dequeue},
    {kPoolProvider, 150, RequestEvent::timer_set},
    {kPoolProvider, 151, RequestEvent::timer_fired},
    {kRuntimeProvider, 81, RequestEvent::contention_start},
    {kRuntimeProvider, 91, RequestEvent::contention_stop},
    {kRuntimeProvider, 145, RequestEvent::jit_start},
    {kRuntimeProvider, 80, RequestEvent::exception_thrown},
    {kRuntimeProvider, 250, RequestEvent::exception_caught},
    {kRuntimeProvider, 35, RequestEvent::gc_triggered},
    {kRuntimeProvider, 1, RequestEvent::gc_start},
    {kRuntimeProvider, 2, RequestEvent::gc_end},
    {kRuntimeProvider, 9, RequestEvent::suspend_begin},
    {kRuntimeProvider, 7, RequestEvent::restart_begin},
    {kSampleProvider, 0, RequestEvent::thread_sample},
    {kOwnProvider, id_of(MarkKind::window), RequestEvent::window_mark},
    {kOwnProvider, id_of(MarkKind::gap), RequestEvent::gap_mark},
    {kOwnProvider, id_of(MarkKind::cost), RequestEvent::cost_mark},
    {kOwnProvider, id_of(MarkKind::on_demand), RequestEvent::on_demand_mark},
    {kOwnProvider, id_of(MarkKind::socket_thread), RequestEvent::socket_thread_mark},
    {kOwnProvider, id_of(MarkKind::cpu_sample), RequestEvent::cpu_sample},
    {kOwnProvider, id_of(MarkKind::stall_begin), RequestEvent::stall_begin_mark},
    {kOwnProvider, id_of(MarkKind::stall_end), RequestEvent::stall_end_mark},
});

}  // namespace

RequestEvent request_event_of(const nettrace::EventType& type) {
  // These providers' event ids change from run to run, so they are matched by name.
  if (type.provider == kDiagnosticProvider && type.name == "Event") return RequestEvent::diagnostic;
  if (type.provider == kDiagnosticProvider && type.name == "NewDiagnosticListener")
    return RequestEvent::listener_found;
  if (type.provider == kNpgsqlProvider && type.name == "CommandStart") return RequestEvent::sql_command;
  for (const ListedRequestEvent& known : kRequestEvents) {
    if (known.id == type.id && known.provider == type.provider) return known.event;
  }
  return RequestEvent::other;
}

}  // namespace longpole::dotnet
