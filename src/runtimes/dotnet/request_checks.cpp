#include "runtimes/dotnet/request_checks.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "runtimes/dotnet/live/requests/request_sessions.h"
#include "runtimes/dotnet/named_file.h"
#include "runtimes/dotnet/requests/request_tracer.h"

namespace longpole::dotnet {
namespace {

constexpr double kFewUnnamed = 0.01;
constexpr double kMostlyUnnamed = 0.5;

std::string how_to_record() {
  return "Record them with: longpole latency PID --save app.nettrace\nor with: " + dotnet_trace_command();
}

}  // namespace

std::optional<NoAnswer> why_no_requests(const std::string& name, const TracedRequests& traced,
                                        Nanos duration) {
  const RequestCounts& counts = traced.counts;
  const bool is_ours = traced.report.cost.has_value();
  if (traced.unfinished > 0 && (counts.with_id > 0 || counts.started == 0)) return std::nullopt;
  if (counts.started == 0 && is_ours && !traced.has_managed_events) {
    return NoAnswer{fmt::format("no requests: {} raised no event from managed code", name),
                    "If it is a web service, it was built with EventSourceSupport=false, as trimmed and "
                    "NativeAOT programs are by default: build it with true, or set "
                    "System.Diagnostics.Tracing.EventSource.IsSupported in its runtimeconfig.json."};
  }
  if (counts.started == 0 && is_ours) {
    return NoAnswer{
        fmt::format("no requests: {} served no HTTP through ASP.NET Core while it was traced, for {}", name,
                    format_duration(duration)),
        "Capture while it has traffic: a request that was stuck before is seen only if it blocks a thread. "
        "For a queue worker, name the async method that does a job with "
        "--handler. longpole memory shows which of its code allocates and sets off pauses."};
  }
  if (counts.started == 0) {
    return NoAnswer{
        fmt::format("no requests: {} has no events for {}", name, fmt::join(traced.missing, ", ")),
        how_to_record() + "\nFor what it does hold, try longpole memory or longpole info."};
  }
  // The requests that overlap others are mostly the slow ones, so the rest would give a false p99.
  const std::uint64_t overlapped = counts.started - counts.complete;
  if (counts.with_id == 0 && !is_ours && overlapped > 1 + counts.started / 200) {
    return NoAnswer{fmt::format("{} holds {}, but they overlap, so none can be timed without events for {}",
                                name, counted(counts.started, "request"), fmt::join(traced.missing, ", ")),
                    how_to_record()};
  }
  if (counts.complete == 0 && counts.streams > 0 && counts.streams >= counts.partial) {
    return NoAnswer{
        fmt::format("no requests: {} holds {}, whose length is not latency, and no complete request", name,
                    counted(counts.streams, "stream")),
        "Capture while it serves ordinary requests too."};
  }
  if (counts.complete == 0) {
    return NoAnswer{
        fmt::format(
            "no requests: {} holds no complete request; {} began or ended outside it, or span lost events",
            name, with_commas(counts.partial)),
        "A long request needs a longer --duration, and in a busy service a higher --max-overhead."};
  }
  return std::nullopt;
}

std::optional<NoAnswer> why_no_runs(const std::string& name, const TracedRequests& traced,
                                    const Pattern& handler) {
  constexpr std::size_t kMethodsListed = 15;
  if (traced.counts.complete + traced.unfinished > 0) return std::nullopt;
  if (!traced.has_async_names) {
    return NoAnswer{fmt::format("no requests: {} names no async method, which --handler needs", name),
                    "Capture while it has work, with: longpole latency PID --save app.nettrace --handler " +
                        shell_word(handler.text())};
  }
  std::string next = "A run is seen only if it awaits, and begins and ends within the trace.";
  if (!traced.async_methods.empty()) next += " These methods ran:";
  for (const std::string& method :
       std::span(traced.async_methods).first(std::min(traced.async_methods.size(), kMethodsListed)))
    next += "\n  " + printable(method);
  return NoAnswer{fmt::format("no requests: {} has no whole run of an async method that matches {}", name,
                              shell_word(handler.text())),
                  next};
}

void check_evidence(const NamedFile& file, TracedRequests& traced, Warnings& warnings) {
  if (traced.unnamed_share > kFewUnnamed) warnings.add(Warning::unnamed_frames, file.why_unnamed());
  // Without names, neither the user's code nor the threads for sockets and timers can be told apart.
  if (traced.unnamed_share > kMostlyUnnamed && !file.has_whole_rundown()) traced.report.can_explain = false;
  if (traced.kept_stacks) warnings.add(Warning::stacks_stay_on, how_to_omit_stacks(file.major_version()));
  if (!traced.missing.empty()) {
    warnings.add(Warning::events_missing,
                 fmt::format("none for {}; record with longpole latency PID --save FILE, or {}",
                             fmt::join(traced.missing, ", "), dotnet_trace_command()));
  }
}

}  // namespace longpole::dotnet
