#include "queries/memory/memory_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/memory/heap_profile_ranking.h"
#include "base/text.h"
#include "queries/memory/heap_graph_files.h"
#include "queries/memory/heap_profile_files.h"
#include "queries/memory/watch_log_reading.h"
#include "recording/input.h"
#include "recording/replicas.h"

namespace longpole {
namespace {

constexpr const char* kHowToRecord =
    "Give a .NET process id or a Go service's address; or a .nettrace, a Go trace, a heap profile, a "
    ".gcdump, a "
    "dump of goroutines or a watch log.\n"
    "Record one with: longpole memory TARGET --save FILE";

void refuse_window(const TimeWindow& window) {
  if (!window.since && !window.until) return;
  throw UsageError("a profile or a heap graph has no times for --since and --until to choose from",
                   "Leave them out. A log from `longpole watch` has the time of each collection.");
}

void refuse_forced_gc(MemoryQuery query) {
  if (query.force_gc)
    throw UsageError("--force-gc is only for the heap profile of a running Go service", "Leave it out.");
}

void refuse_holders(MemoryQuery query) {
  if (query.holders)
    throw UsageError("--holders needs a heap graph, which only .NET can give",
                     "Leave it out. --leaks names the code whose objects stay.");
}

MemoryAnswer read_files(std::span<const Input::File> files, MemoryQuery query, TimeWindow window,
                        StackTable& stacks, const CaptureContext& context) {
  MemoryRanking ranking(stacks, window);
  MemoryOrigin origin;
  std::optional<HeapHolders> holders;
  std::size_t read = 0;
  std::vector<std::string> paths;
  for (const Input::File& file : files) paths.push_back(file.path);
  const Replicas replicas = find_replicas(paths);
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (read > 0 && context.stop.raised()) {
      context.warnings.add(Warning::interrupted);
      break;
    }
    ranking.begin_file(replicas, index);
    InputFile input(files[index], context);
    if (read == 0 && input.format() == Format::heap_graph) {
      refuse_window(window);
      return read_heap_graphs(input, files.subspan(index + 1), stacks, context);
    }
    const bool is_readable =
        input.runtime() != nullptr || input.format() == Format::pprof || input.format() == Format::watch_log;
    if (is_readable && (input.runtime() == nullptr || !input.runtime()->traits().has_heap_graph))
      refuse_holders(query);
    if (read == 0 && input.format() == Format::pprof) {
      refuse_window(window);
      return read_heap_profiles(input, files.subspan(index + 1), query, stacks, context);
    }
    try {
      origin = read_memory_events(input, query, stacks, ranking);
      take_holders(origin, holders, stacks);
      ++read;
    } catch (const MixedRuntimes&) {
      throw;  // Skipping this file would pick one of the two runtimes arbitrarily.
    } catch (const Error& error) {
      const bool is_last_hope = read == 0 && index + 1 == files.size();
      if (is_last_hope || input.format() == Format::pprof) throw;
      context.warnings.add(Warning::file_skipped, error.what());
    }
  }
  if (files.size() > 1) origin.name = counted(read, "file");
  MemoryAnswer answer{ranking.finish(context.warnings), origin};
  if (!answer.report.has_many_heaps) add_holders(answer.report, std::move(holders), stacks, context.warnings);
  return answer;
}

MemoryAnswer with_gaps_told(MemoryAnswer answer, MemoryQuery query, Warnings& warnings) {
  warn_of_unnamed_frames(answer, warnings);
  if (query.leaks && !answer.origin.followed_objects) warnings.add(Warning::leaks_not_recorded);
  return answer;
}

}  // namespace

void warn_of_unnamed_frames(const MemoryAnswer& answer, Warnings& warnings) {
  const double unnamed = 1 - answer.report.resolved_frames;
  if (unnamed <= 0) return;
  warnings.add(Warning::unnamed_frames, fmt::format("{:.1f}% of frames: {}", std::ceil(1000 * unnamed) / 10,
                                                    answer.origin.why_unnamed));
}

MemoryOrigin read_memory_events(InputFile& input, MemoryQuery query, StackTable& stacks, MemorySink& sink) {
  if (const Runtime* runtime = input.runtime())
    return runtime->read(input, {.memory = {{sink, stacks, input.warnings()}}, .memory_query = query})
        .memory_origin;
  if (input.format() == Format::watch_log)
    return read_watch_log(input, query.allocations != Allocations::off, stacks, sink);
  if (input.format() != Format::pprof) input.refuse(kHowToRecord);
  throw Error(input.name() + " is a pprof profile, which cannot be pooled with traces or logs",
              "Give it on its own.");
}

MemoryAnswer explain_memory(std::span<const Input::File> files, MemoryQuery query, TimeWindow window,
                            StackTable& stacks, const CaptureContext& context) {
  refuse_forced_gc(query);
  return with_gaps_told(read_files(files, query, window, stacks, context), query, context.warnings);
}

bool uses_heap_profile(const Target& target, MemoryQuery query) {
  return target.runtime().traits().has_own_profiler && query.allocations != Allocations::off;
}

MemoryAnswer explain_memory(Target& target, MemoryQuery query, TimeWindow window, StackTable& stacks,
                            MemorySink* prompt, const CaptureContext& context) {
  if (!target.runtime().traits().has_heap_graph) refuse_holders(query);
  MemoryAnswer answer;
  if (prompt == nullptr && uses_heap_profile(target, query)) {
    refuse_window(window);
    const HeapObservation observed = target.heap_profiler(context.warnings)->observe(query, stacks, context);
    answer = {
        rank_heap_observation(observed.profile, observed.process, query.leaks, stacks, context.warnings),
        observed.origin};
  } else {
    refuse_forced_gc(query);
    MemoryRanking ranking(stacks, window);
    answer.origin = target.watch_memory(query, stacks, {ranking, prompt}, context);
    answer.report = ranking.finish(context.warnings);
    std::optional<HeapHolders> holders;
    take_holders(answer.origin, holders, stacks);
    add_holders(answer.report, std::move(holders), stacks, context.warnings);
  }
  answer.origin.pid = target.pid_text();
  return with_gaps_told(std::move(answer), query, context.warnings);
}

}  // namespace longpole
