#include "queries/latency/nettrace_requests.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "queries/sources/named_nettrace.h"
#include "runtimes/dotnet/live/sessions/request_sessions.h"
#include "runtimes/dotnet/requests/request_tracer.h"

namespace longpole {
namespace {

constexpr double kFewUnnamed = 0.01;
constexpr double kMostlyUnnamed = 0.5;

std::string how_to_record() {
  return "Record them with: longpole latency PID --save app.nettrace\nor with: " + dotnet_trace_command();
}

void check_requests(const Input& input, const dotnet::TracedRequests& traced, Nanos duration) {
  const dotnet::RequestCounts& counts = traced.counts;
  const bool is_ours = traced.report.cost.has_value();
  if (counts.started == 0 && is_ours) {
    throw Error(
        fmt::format("no requests: {} served no HTTP through ASP.NET Core while it was traced, for {}",
                    input.name(), format_duration(duration)),
        "Capture while it has traffic. If it is not a web service, longpole memory shows which of its code "
        "allocates and sets off pauses.");
  }
  if (counts.started == 0) {
    throw Error(
        fmt::format("no requests: {} has no events for {}", input.name(), fmt::join(traced.missing, ", ")),
        how_to_record() + "\nFor what it does hold, try longpole memory or longpole info.");
  }
  // The requests that overlap others are mostly the slow ones, so the rest would give a false p99.
  const std::uint64_t overlapped = counts.started - counts.complete;
  if (counts.with_id == 0 && !is_ours && overlapped > 1 + counts.started / 200) {
    throw Error(
        fmt::format("{} holds {}, but they overlap, so none can be timed without events for {}", input.name(),
                    counted(counts.started, "request"), fmt::join(traced.missing, ", ")),
        how_to_record());
  }
  if (counts.complete == 0 && counts.streams > 0 && counts.streams >= counts.partial) {
    throw Error(fmt::format("no requests: {} holds {}, whose length is not latency, and no complete request",
                            input.name(), counted(counts.streams, "stream")),
                "Capture while it serves ordinary requests too.");
  }
  if (counts.complete == 0) {
    throw Error(
        fmt::format(
            "no requests: {} holds no complete request; {} began or ended outside it, or span lost events",
            input.name(), with_commas(counts.partial)),
        "A long request needs a longer --duration, and in a busy service a higher --max-overhead.");
  }
}

}  // namespace

NettraceRequests read_nettrace_requests(Input& input, StackTable& stacks, RequestSink& sink,
                                        std::size_t max_steps) {
  NamedFile file(input);
  Warnings& warnings = input.warnings();
  dotnet::RequestTracer tracer(file.code(), stacks, sink, warnings, dotnet::RequestTracer::Purpose::explain,
                               max_steps);
  for (const auto& [from, until] : file.gaps()) tracer.note_gap(from, until);
  file.replay(tracer);
  dotnet::TracedRequests traced = tracer.finish();

  TraceExtent extent = file.extent();
  extent.cpu_samples = traced.samples;
  if (traced.report.cost) extent.duration = traced.report.cost->duration;
  warn_of_losses(file.lost_events(), warnings);
  check_requests(input, traced, extent.duration);
  if (traced.unnamed_share > kFewUnnamed) warnings.add(Warning::unnamed_frames, file.why_unnamed());
  // Without names, neither the user's code nor the threads for sockets and timers can be told apart.
  if (traced.unnamed_share > kMostlyUnnamed && !file.has_whole_rundown()) traced.report.can_explain = false;
  if (!traced.missing.empty()) {
    warnings.add(Warning::events_missing,
                 fmt::format("none for {}; record with longpole latency PID --save FILE, or {}",
                             fmt::join(traced.missing, ", "), dotnet_trace_command()));
  }
  return {extent, std::move(traced.catalog), std::move(traced.report)};
}

}  // namespace longpole
