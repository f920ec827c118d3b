#include "queries/memory/explain_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "queries/memory/dotnet_memory_capture.h"
#include "queries/memory/go_collection_capture.h"
#include "queries/memory/go_heap_capture.h"
#include "queries/sources/input.h"
#include "queries/sources/nettrace_capture.h"
#include "queries/sources/watch_log_capture.h"
#include "recording/replicas.h"

namespace longpole {
namespace {

constexpr const char* kHowToRecord =
    "Give a .NET process id or a Go service's address; or a .nettrace, a Go trace, a heap profile or a watch "
    "log.\n"
    "Record one with: longpole memory TARGET --save FILE";

void refuse_window(const TimeWindow& window) {
  if (!window.since && !window.until) return;
  throw UsageError("a heap profile has no times for --since and --until to choose from",
                   "Leave them out. A log from `longpole watch` has the time of each collection.");
}

MemoryAnswer read_all(std::span<const SourceOptions> sources, MemoryQuery query, TimeWindow window,
                      StackTable& stacks, MemorySink* prompt, const CaptureContext& context) {
  const std::optional<GoEndpoint> endpoint = go_endpoint_of(sources.front());
  if (endpoint && prompt == nullptr && query.allocations != Allocations::off) {
    refuse_window(window);
    return profile_go_heap(*endpoint, sources.front().save, query, stacks, context);
  }
  if (query.force_gc) {
    throw UsageError("--force-gc is only for the heap profile of a running Go service", "Leave it out.");
  }

  MemoryRanking ranking(stacks, window);
  MemoryOrigin origin;
  std::size_t read = 0;
  std::vector<std::string> files;
  for (const SourceOptions& source : sources) files.push_back(source.source);
  const Replicas replicas = find_replicas(files);
  for (const SourceOptions& source : sources) {
    if (read > 0 && context.stop.raised()) {
      context.warnings.add(Warning::interrupted);
      break;
    }
    if (const ReplicaId replica = replicas.of_file[&source - sources.data()]; replica != ReplicaId::none)
      ranking.begin_replica(replicas.names[index_of(replica)], replicas.are_distinct);
    if (const auto pid = process_id_of(source)) {
      origin = watch_dotnet_memory(*pid, source.duration.value_or(kDefaultDuration), source.save, query,
                                   stacks, {ranking, prompt}, context);
    } else if (Input input(source, context); read == 0 && input.format() == Format::pprof) {
      refuse_window(window);
      return read_heap_profiles(input, sources.subspan(&source - sources.data() + 1), query, stacks, context);
    } else {
      try {
        origin = read_memory_events(input, query, stacks, {ranking, prompt});
      } catch (const MixedRuntimes&) {
        throw;  // Neither runtime has the better claim.
      } catch (const Error& error) {
        const bool is_last_hope = read == 0 && &source == &sources.back();
        if (is_last_hope || input.format() == Format::pprof) throw;
        context.warnings.add(Warning::file_skipped, error.what());
        continue;
      }
    }
    ++read;
  }
  if (sources.size() > 1) origin.name = counted(read, "file");
  return {ranking.finish(context.warnings), origin};
}

void warn_of_gaps(const MemoryAnswer& answer, MemoryQuery query, Warnings& warnings) {
  if (const double unnamed = 1 - answer.report.resolved_frames; unnamed > 0) {
    warnings.add(Warning::unnamed_frames, fmt::format("{:.1f}% of frames: {}", std::ceil(1000 * unnamed) / 10,
                                                      answer.origin.why_unnamed));
  }
  if (query.leaks && !answer.origin.followed_objects) warnings.add(Warning::leaks_not_recorded);
}

}  // namespace

MemoryOrigin read_memory_events(Input& input, MemoryQuery query, StackTable& stacks, MemorySinks sinks) {
  const bool with_allocations = query.allocations != Allocations::off;
  switch (input.format()) {
    case Format::go_trace: return read_go_collections(input, stacks, sinks);
    case Format::nettrace:
      return read_nettrace_memory(input, {with_allocations, query.leaks}, stacks, sinks.patient);
    case Format::watch_log: return read_watch_log(input, with_allocations, stacks, sinks.patient);
    case Format::pprof:
      throw Error(input.name() + " is a pprof profile, which cannot be pooled with traces or logs",
                  "Give it on its own.");
    default: input.refuse(kHowToRecord);
  }
}

MemoryAnswer explain_memory(std::span<const SourceOptions> sources, MemoryQuery query, TimeWindow window,
                            StackTable& stacks, MemorySink* prompt, const CaptureContext& context) {
  MemoryAnswer answer = read_all(sources, query, window, stacks, prompt, context);
  warn_of_gaps(answer, query, context.warnings);
  return answer;
}

}  // namespace longpole
