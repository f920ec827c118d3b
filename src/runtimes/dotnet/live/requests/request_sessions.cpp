#include "runtimes/dotnet/live/requests/request_sessions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtimes/dotnet/wire/diagnostic_event.h"
#include "runtimes/dotnet/wire/request_events.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {
namespace {

// Limits: the runtime takes memory only for the events that it has not yet sent.
constexpr std::uint32_t kLightMegabytes = 32;
constexpr std::uint32_t kFullMegabytes = 128;

constexpr std::uint64_t kTasks = 0x2;
constexpr std::uint64_t kTaskNames = 0x8;
constexpr std::uint64_t kTaskStops = 0x40;
constexpr std::uint64_t kActivityIds = 0x80;
constexpr std::uint64_t kPool = 0x2;
constexpr std::uint64_t kTimers = 0x10;
constexpr std::uint64_t kListedEventsOnly = 0x802;
// .NET 6 gives no request's events without this, where later versions need no keyword.
constexpr std::uint64_t kAllKeywords = ~std::uint64_t{0};

EventProvider provider(std::string_view name, std::uint64_t keywords, std::uint32_t level) {
  return {std::string(name), keywords, level};
}

EventProvider requests() {
  return provider(kHostingProvider, kAllKeywords, kInformational);
}

// A request's route and trace id, enough of its response to recognise a stream, and perhaps its calls. No
// line may listen to an ActivitySource, or to an activity's start: that would change the headers that the
// service sends.
EventProvider diagnostics(bool with_calls) {
  std::vector<std::string> lines;
  const auto listen = [&](std::string_view source, std::string_view event, std::string_view fields) {
    lines.push_back(fmt::format("{}/{}:-{}", source, event, fields));
  };
  constexpr std::string_view kAspNetCore = "Microsoft.AspNetCore";
  listen(kAspNetCore, kRouteEvent, "Request.RouteValues.*Enumerate;Request.Headers.HeaderConnection");
  for (const std::string_view event : {kResponseEvent, kFailureEvent}) {
    listen(kAspNetCore, event,
           "httpContext.Response.StatusCode;httpContext.Response.ContentType;*Activity.TraceId");
  }
  if (with_calls) {
    listen(kAspNetCore, kActionEvent, "ActionDescriptor.AttributeRouteInfo.Template");
    listen("Microsoft.EntityFrameworkCore", "Microsoft.EntityFrameworkCore.Database.Command.CommandExecuting",
           "Command.CommandText");
    listen("SqlClientDiagnosticListener", "Microsoft.Data.SqlClient.WriteCommandBefore",
           "Command.CommandText");
    listen(
        "HttpHandlerDiagnosticListener", kHttpCallEvent,
        "Request.RequestUri.Authority;Request.RequestUri.AbsolutePath;Request.Content.Headers.ContentType");
  }
  return {std::string(kDiagnosticProvider), kListedEventsOnly, kInformational,
          fmt::format("FilterAndPayloadSpecs=\"{}\"", fmt::join(lines, "\n"))};
}

EventProvider tasks(bool with_names) {
  return provider(kTaskProvider, kTasks | kTaskStops | kActivityIds | (with_names ? kTaskNames : 0),
                  kVerbose);
}

EventProvider pool_and_timers() {
  return provider(kPoolProvider, kPool | kTimers, kVerbose);
}

}  // namespace

SessionRequest request_counting_session(bool with_stacks) {
  return {.providers = {requests()}, .buffer_megabytes = kLightMegabytes, .with_stacks = with_stacks};
}

SessionRequest request_ids_session() {
  return {{provider(kTaskProvider, kActivityIds, kInformational)}, 1};
}

SessionRequest light_request_session(bool with_stacks) {
  return {.providers = {requests(), diagnostics(!with_stacks)},
          .buffer_megabytes = kLightMegabytes,
          .with_stacks = with_stacks};
}

SessionRequest flows_session(FlowOptions options) {
  SessionRequest request{.providers = {tasks(options.with_names), pool_and_timers(),
                                       provider(kNpgsqlProvider, 0, kInformational)},
                         .buffer_megabytes = options.with_requests ? kFullMegabytes : kLightMegabytes,
                         .with_stacks = options.with_stacks};
  // With stacks, each throw would walk its stack four more times.
  if (!options.with_stacks)
    request.providers.push_back(provider(kRuntimeProvider, kExceptionKeyword, kInformational));
  // These go last, so that no request starts before the events that explain it.
  if (options.with_requests)
    request.providers.insert(request.providers.end(), {diagnostics(true), requests()});
  return request;
}

SessionRequest pauses_session(bool with_collections) {
  return {
      {provider(kRuntimeProvider, kContentionKeyword | (with_collections ? kGcKeyword : 0), kInformational)},
      kLightMegabytes};
}

// At this level, only the start of a wait raises an event.
SessionRequest await_stacks_session() {
  return {{provider(kTaskProvider, kTasks, kInformational), provider(kPoolProvider, kPool, kVerbose)},
          kLightMegabytes};
}

SessionRequest sampler_session() {
  return {{provider(kSampleProvider, 0, kInformational)}, kLightMegabytes};
}

std::string how_to_omit_stacks(int major_version) {
  const bool is_too_old = major_version > 0 && major_version < 8;
  return fmt::format("to lift that, {}start the service with {}=1",
                     is_too_old ? "move to .NET 9 or later, or move to 8 and " : "", kStackVariable);
}

// Calls are left out, since dotnet-trace would save their SQL with its literals.
std::string dotnet_trace_command() {
  std::string providers;
  for (const EventProvider& each :
       {requests(), tasks(false), pool_and_timers(), diagnostics(false),
        pauses_session(true).providers.front(), sampler_session().providers.front()}) {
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
