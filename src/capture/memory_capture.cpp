#include "capture/memory_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/text.h"
#include "capture/dotnet_memory_capture.h"
#include "capture/input.h"
#include "capture/nettrace_capture.h"
#include "capture/watch_log_capture.h"

namespace longpole {
namespace {

constexpr const char* kHowToRecord =
    "Give a .NET process id, a .nettrace or a watch log. Record one with: longpole memory PID --save "
    "app.nettrace";

MemoryOrigin read_one(const SourceOptions& source, MemoryQuery query, StackTable& stacks, MemorySinks sinks,
                      const CaptureContext& context) {
  if (const auto pid = process_id_of(source)) {
    return watch_dotnet_memory(*pid, source.duration.value_or(kDefaultDuration), source.save, query, stacks,
                               sinks, context);
  }
  if (go_endpoint_of(source)) throw UsageError("memory cannot be read from a Go service", kHowToRecord);

  Input input(source, context);
  const bool with_allocations = query.allocations != Allocations::off;
  switch (input.format()) {
    case Format::nettrace:
      return read_nettrace_memory(input, {with_allocations, query.leaks}, stacks, sinks.patient);
    case Format::watch_log: return read_watch_log(input, with_allocations, stacks, sinks.patient);
    default: input.refuse(kHowToRecord);
  }
}

void warn_of_gaps(const MemoryAnswer& answer, MemoryQuery query, Warnings& warnings) {
  if (const double unnamed = 1 - answer.report.resolved_frames; unnamed > 0) {
    warnings.add(Warning::unnamed_frames, fmt::format("{:.1f}% of frames: {}", std::ceil(1000 * unnamed) / 10,
                                                      answer.origin.why_unnamed));
  }
  if (query.leaks && !answer.origin.followed_objects) warnings.add(Warning::leaks_not_recorded);
}

}  // namespace

std::vector<std::string> expand_folders(std::span<const std::string> sources) {
  std::vector<std::string> expanded;
  for (const std::string& source : sources) {
    std::error_code error;
    std::vector<std::string> files;
    for (std::filesystem::directory_iterator entry(source, error), end; entry != end;
         entry.increment(error)) {
      std::error_code ignored;
      if (entry->is_regular_file(ignored) && entry->file_size(ignored) > 0) files.push_back(entry->path());
    }
    std::ranges::sort(files);
    if (files.empty() && !error) throw Error(source + " is a folder with no recording in it", kHowToRecord);
    if (files.empty()) files.push_back(source);
    expanded.insert(expanded.end(), files.begin(), files.end());
  }
  return expanded;
}

MemoryAnswer explain_memory(std::span<const SourceOptions> sources, MemoryQuery query, TimeWindow window,
                            StackTable& stacks, MemorySink* prompt, const CaptureContext& context) {
  MemoryRanking ranking(stacks, window);
  MemoryAnswer answer;
  std::size_t read = 0;
  for (const SourceOptions& source : sources) {
    if (read > 0 && context.stop.raised()) {
      context.warnings.add(Warning::interrupted);
      break;
    }
    answer.origin = read_one(source, query, stacks, {ranking, prompt}, context);
    ++read;
  }
  if (sources.size() > 1) answer.origin.name = counted(read, "file");
  answer.report = ranking.finish(context.warnings);
  warn_of_gaps(answer, query, context.warnings);
  return answer;
}

}  // namespace longpole
