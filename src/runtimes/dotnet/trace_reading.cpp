#include "runtimes/dotnet/trace_reading.h"

#include <fmt/format.h>

#include <optional>
#include <vector>

#include "runtimes/dotnet/events/activity_pass.h"
#include "runtimes/dotnet/heap/heap_graph_pass.h"
#include "runtimes/dotnet/memory/memory_pass.h"
#include "runtimes/dotnet/named_file.h"
#include "runtimes/dotnet/request_checks.h"

namespace longpole::dotnet {
namespace {

// The steps of history that fit beside a recorder's ring.
constexpr std::size_t kFrugalSteps = 280'000;
// A few unnamed frames are usual, and move no function's share.
constexpr double kNotableUnnamedShare = 0.01;
// Outside managed code, only the stack tells work from waiting. Above this share, the CPU time is doubtful.
constexpr double kNotableNativeShare = 0.25;

void check_options(const RequestOptions& options) {
  if (options.mode == RequestMode::tasks)
    throw UsageError("a .NET service has no trace tasks",
                     "Leave out --requests: its requests come from ASP.NET Core.");
}

void finish_requests(RequestTracer& tracer, const NamedFile& file, const std::string& name,
                     const RequestOptions& options, Warnings& warnings, Reading& reading) {
  TracedRequests traced = tracer.finish();
  reading.extent.cpu_samples = traced.samples;
  if (traced.report.cost) reading.extent.duration = traced.report.cost->duration;
  warn_of_losses(file.lost_events(), warnings);
  reading.no_requests = options.handler ? why_no_runs(name, traced, *options.handler)
                                        : why_no_requests(name, traced, reading.extent.duration);
  if (reading.no_requests) return;
  check_evidence(file, traced, warnings);
  reading.catalog = std::move(traced.catalog);
  reading.tracing = std::move(traced.report);
}

MemoryOrigin finish_memory(MemoryPass& pass, const NamedFile& file, const Input& input, Warnings& warnings) {
  if (file.lost_events() > 0) pass.on_lost(file.lost_events());
  pass.advance_to(file.end());
  pass.finish();
  if (pass.namer().named_dynamic_method() && !file.follows_code())
    warnings.add(Warning::dynamic_names_unsure);
  return {.name = input.name(),
          .file = input.file(),
          .why_unnamed = file.why_unnamed(),
          .followed_objects = pass.could_follow_objects()};
}

// A graph that was not asked for is used if it is whole.
std::shared_ptr<const HeapGraph> finish_graph(HeapGraphPass& pass, const std::string& name, MemoryQuery query,
                                              Warnings& warnings) {
  if (!query.holders && !pass.has_walk()) return nullptr;
  try {
    return std::make_shared<HeapGraph>(pass.finish(name));
  } catch (const Error&) {
    if (query.holders) throw;
    warnings.add(Warning::heap_graph_partial, "it is left out");
    return nullptr;
  }
}

// Returns how long the sampler was on.
Nanos finish_activity(ActivityPass& pass, const NamedFile& file, Warnings& warnings) {
  pass.finish();
  warn_of_losses(file.lost_events(), warnings);
  if (pass.unnamed_share() > kNotableUnnamedShare) warnings.add(Warning::unnamed_frames, file.why_unnamed());
  if (pass.native_share() > kNotableNativeShare)
    warnings.add(Warning::native_time_unsure, fmt::format("{:.0f}% of it", 100 * pass.native_share()));
  return pass.sampled_time();
}

}  // namespace

Reading read_trace(Input& input, const Sinks& sinks) {
  if (sinks.requests) check_options(sinks.request_options);
  NamedFile file(input);

  std::vector<EventPass*> passes;
  std::optional<RequestTracer> tracer;
  if (const auto& to = sinks.requests) {
    passes.push_back(&tracer.emplace(
        file.code_for_pass(), to->stacks, to->sink, to->warnings,
        RequestTracer::Options{
            .max_steps = sinks.request_options.is_frugal ? kFrugalSteps : RequestTracer::kStepsToExplain,
            .handler = sinks.request_options.handler,
            .major_version = file.major_version(),
            .host = sinks.request_options.ignores_host ? HostFeed() : input.host()}));
    for (const auto& [from, until] : file.gaps()) tracer->note_gap(from, until);
  }
  std::optional<MemoryPass> memory;
  if (const auto& to = sinks.memory) {
    const MemoryPass::Options options{sinks.memory_query.allocations != Allocations::off,
                                      sinks.memory_query.leaks};
    passes.push_back(&memory.emplace(file.code_for_pass(), to->stacks, options, to->warnings));
    memory->namer().expect_no_rundown();
    memory->add_sink(to->sink, 0);
  }
  HeapGraphPass graph;
  if (sinks.memory) passes.push_back(&graph);
  std::optional<ActivityPass> activity;
  if (const auto& to = sinks.activity)
    passes.push_back(&activity.emplace(file.code_for_pass(), to->stacks, to->sink, to->warnings));

  file.replay(passes);

  Reading reading{file.extent()};
  if (tracer)
    finish_requests(*tracer, file, input.name(), sinks.request_options, sinks.requests.value().warnings,
                    reading);
  if (memory) {
    reading.memory_origin = finish_memory(*memory, file, input, sinks.memory.value().warnings);
    sinks.memory.value().sink.on_process(input.process());
    reading.memory_origin.heap_graph =
        finish_graph(graph, input.name(), sinks.memory_query, sinks.memory.value().warnings);
  }
  if (activity) reading.activity_time = finish_activity(*activity, file, sinks.activity.value().warnings);
  return reading;
}

}  // namespace longpole::dotnet
