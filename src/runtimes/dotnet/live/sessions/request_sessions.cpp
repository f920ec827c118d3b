#include "runtimes/dotnet/live/sessions/request_sessions.h"

#include <fmt/format.h>

#include "runtimes/dotnet/wire/request_events.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

// Limits: the runtime takes memory only for the events that it has not yet sent.
constexpr std::uint32_t kLightMegabytes = 32;
constexpr std::uint32_t kFullMegabytes = 128;

constexpr std::uint64_t kTasks = 0x2;
constexpr std::uint64_t kTaskStops = 0x40;
constexpr std::uint64_t kActivityIds = 0x80;
constexpr std::uint64_t kPoolAndTimers = 0x12;
constexpr std::uint64_t kListedEventsOnly = 0x802;

EventProvider provider(std::string_view name, std::uint64_t keywords, std::uint32_t level) {
  return {std::string(name), keywords, level};
}

EventProvider requests() {
  return provider(kHostingProvider, 0, kInformational);
}

// A request's route, and enough of its response to recognise a stream.
EventProvider routes() {
  return {std::string(kDiagnosticProvider), kListedEventsOnly, kInformational,
          fmt::format(
              "FilterAndPayloadSpecs=\"{0}/{1}:-Request.RouteValues.*Enumerate\n{0}/{2}:-{4}\n{0}/{3}:-{4}\"",
              "Microsoft.AspNetCore", kRouteEvent, kResponseEvent, kFailureEvent,
              "httpContext.Response.StatusCode;httpContext.Response.ContentType")};
}

std::vector<EventProvider> flow_providers() {
  return {requests(), provider(kTaskProvider, kTasks | kTaskStops | kActivityIds, kVerbose),
          provider(kPoolProvider, kPoolAndTimers, kVerbose), routes()};
}

void add_runtime_providers(std::vector<EventProvider>& providers) {
  providers.push_back(provider(kRuntimeProvider, kGcKeyword | kContentionKeyword, kInformational));
  providers.push_back(provider(kSampleProvider, 0, kInformational));
}

}  // namespace

SessionRequest request_counting_session() {
  return {{requests()}, kLightMegabytes};
}

SessionRequest light_request_session() {
  return {{requests(), provider(kTaskProvider, kActivityIds, kInformational), routes()}, kLightMegabytes};
}

SessionRequest full_request_session() {
  SessionRequest request{flow_providers(), kFullMegabytes};
  add_runtime_providers(request.providers);
  return request;
}

bool can_split_request_session(std::string_view runtime_version) {
  return major_version(runtime_version) >= 10;
}

SessionRequest stackless_request_session() {
  return {.providers = flow_providers(), .buffer_megabytes = kFullMegabytes, .with_stacks = false};
}

// At this level, only the start of a wait raises an event.
SessionRequest request_stacks_session() {
  SessionRequest request{{provider(kTaskProvider, kTasks, kInformational)}, kFullMegabytes};
  add_runtime_providers(request.providers);
  return request;
}

SessionRequest request_extras_session(bool with_samples) {
  SessionRequest request{{provider(kTaskProvider, kTasks | kTaskStops | kActivityIds, kVerbose),
                          provider(kPoolProvider, kPoolAndTimers, kVerbose),
                          provider(kRuntimeProvider, kContentionKeyword, kInformational)},
                         kLightMegabytes};
  if (with_samples) request.providers.push_back(provider(kSampleProvider, 0, kInformational));
  return request;
}

SessionRequest request_reset_session() {
  return {{provider(kTaskProvider, kActivityIds, kInformational),
           provider(kRuntimeProvider, kGcKeyword, kInformational)},
          1};
}

std::string dotnet_trace_command() {
  std::string providers;
  for (const EventProvider& each : full_request_session().providers) {
    providers += fmt::format("{}{}:{:#x}:{}{}{}", providers.empty() ? "" : ",", each.name, each.keywords,
                             each.level, each.arguments.empty() ? "" : ":", each.arguments);
  }
  // In a shell's $'...', so that the command stays on one line.
  for (std::size_t at = 0; (at = providers.find('\n', at)) != std::string::npos;)
    providers.replace(at, 1, "\\n");
  return fmt::format("dotnet-trace collect -p PID --duration 00:00:10 -o app.nettrace --providers $'{}'",
                     providers);
}

}  // namespace longpole::dotnet
