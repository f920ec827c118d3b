#include "queries/memory/watch_log_reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <optional>
#include <set>

#include "base/text.h"
#include "formats/json_fields.h"
#include "formats/watch_log/reader.h"
#include "recording/process_json.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

using watch_log::Line;

// Tracks which run of `watch` the lines are from. A log may hold several runs.
class CurrentWatch {
 public:
  bool changes_at(const Line& line, const Runtime& runtime) {
    // Times are written to the microsecond, and the start is rounded up to one, so one run's lines
    // agree on it only to within two.
    const Nanos start = static_cast<Nanos>(line.time) - line.offset;
    if (start_ && std::abs(start - *start_) <= 2 * kMicrosecond && &runtime == runtime_) return false;
    start_ = (start + kMicrosecond - 1) / kMicrosecond * kMicrosecond;
    runtime_ = &runtime;
    return true;
  }

  [[nodiscard]] const Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] WallTime start() const { return WallTime{start_.value_or(0)}; }

 private:
  const Runtime* runtime_ = nullptr;
  std::optional<Nanos> start_;
};

class LogReplay {
 public:
  LogReplay(bool with_allocations, StackTable& stacks, MemorySink& sink)
      : with_allocations_(with_allocations), stacks_(stacks), sink_(sink) {}

  void on_line(const Line& line, const Runtime& runtime) {
    if (watch_.changes_at(line, runtime)) sink_.begin(runtime.traits(), watch_.start());
    if (line.type == Line::Type::gc) on_collection(line);
    if (line.type == Line::Type::allocations && with_allocations_) on_allocations(line);
    if (line.type == Line::Type::process) on_process(line);
    if (line.type == Line::Type::lost) sink_.on_lost(line.offset, line.count);
  }

 private:
  void on_collection(const Line& line) {
    sink_.on_collection({.time = line.offset,
                         .duration = line.duration,
                         .pause = line.pause,
                         .reason = gc_reason_named(line.reason),
                         .generation = line.generation,
                         .is_full = line.is_full,
                         .is_background = line.is_background,
                         .shares_trigger = line.shares_trigger,
                         .heap_bytes = line.heap_bytes,
                         .allocated_bytes = line.bytes,
                         .stack = intern(line.stack),
                         .committed_bytes = line.committed_bytes,
                         .finalizers_waiting = line.finalizers_waiting,
                         .is_short_of_memory = line.is_short_of_memory});
  }

  void on_process(const Line& line) {
    sink_.on_covered(line.offset, line.offset);
    sink_.on_process(parse_process_evidence(line.fields->object(kProcessEvidenceKey)));
  }

  void on_allocations(const Line& line) {
    Sample rest{.time = line.offset, .stack = intern(line.stack), .bytes = line.bytes, .count = line.count};
    for (const Line::TypeBytes& type : line.types) {
      const std::uint64_t bytes = std::min(type.bytes, rest.bytes);
      sink_.on_allocation({rest.time, rest.stack, stacks_.intern_text(type.name), bytes, 0});
      rest.bytes -= bytes;
    }
    sink_.on_allocation(rest);
  }

  StackId intern(const std::vector<Line::Frame>& frames) {
    StackId stack = StackId::none;
    for (auto frame = frames.rbegin(); frame != frames.rend() && !stacks_.full(); ++frame) {
      FunctionId function = stacks_.find_function(frame->function);
      if (function == FunctionId::none) {
        const Owner owner = watch_.runtime().guess_owner(frame->function, frame->file);
        function = stacks_.intern_function(frame->function, frame->file, owner);
      }
      stack = stacks_.intern({stack, function, stacks_.intern_text(frame->file), frame->line});
    }
    return stack;
  }

  bool with_allocations_;
  StackTable& stacks_;
  MemorySink& sink_;
  CurrentWatch watch_;
};

std::string describe_left_out(const watch_log::Reader& reader) {
  std::vector<std::string> parts;
  for (const watch_log::LeftOut& lines : reader.left_out()) {
    parts.push_back(fmt::format("{} {}, {} line {}", with_commas(lines.count), lines.reason,
                                lines.count == 1 ? "at" : "from", lines.first_line));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

struct LogFaults {
  std::uint64_t lines_left_out = 0;
  bool is_cut = false;
};

LogFaults read_lines(Input& input, const std::function<void(const Line&, const Runtime&)>& visit) {
  bool has_line = false;
  watch_log::Reader reader([&](const Line& line) {
    const Runtime* runtime = runtime_named(line.runtime);
    if (runtime == nullptr) return reader.leave_out(watch_log::with_unknown("runtime", line.runtime));
    try {
      if (line.type == Line::Type::process) parse_process_evidence(line.fields->object(kProcessEvidenceKey));
    } catch (const Error&) {
      return reader.leave_out("without valid evidence of the process");
    }
    has_line = true;
    visit(line, *runtime);
  });
  for (Bytes chunk = input.next(); !chunk.empty(); chunk = input.next()) reader.feed(chunk);
  reader.finish();
  if (!has_line) {
    const bool is_only_cut = reader.bad_lines() == 1 && reader.is_cut();
    throw Error(fmt::format("{} is a watch log with no line that can be read: {}", input.name(),
                            describe_left_out(reader)),
                is_only_cut ? "Let the watch run for longer."
                            : "Give it as watch wrote it, with one JSON object a line. If a newer longpole "
                              "wrote it, upgrade.");
  }
  input.keep();
  if (reader.bad_lines() > 0) {
    input.warnings().add(Warning::bad_log_lines,
                         fmt::format("{} of {}: {}", counted(reader.bad_lines(), "line"), input.name(),
                                     describe_left_out(reader)));
  }
  if (reader.has_newer_schema())
    input.warnings().add(Warning::newer_format, input.name() + ", read as schema_version 1");
  return {reader.bad_lines(), reader.is_cut()};
}

}  // namespace

MemoryOrigin read_watch_log(Input& input, bool with_allocations, StackTable& stacks, MemorySink& sink) {
  LogReplay replay(with_allocations, stacks, sink);
  read_lines(input, [&](const Line& line, const Runtime& runtime) { replay.on_line(line, runtime); });
  if (stacks.full()) input.warnings().add(Warning::too_many_stacks);
  return {.name = input.name(),
          .file = input.file(),
          .why_unnamed = "they had no name yet when they were logged"};
}

WatchLogInfo summarize_watch_log(Input& input) {
  WatchLogInfo info;
  CurrentWatch watch;
  std::set<const Runtime*> runtimes;
  const LogFaults faults = read_lines(input, [&](const Line& line, const Runtime& runtime) {
    info.first = info.watches == 0 ? line.time : std::min(info.first, line.time);
    info.last = std::max(info.last, line.time);
    if (watch.changes_at(line, runtime)) ++info.watches;
    runtimes.insert(&runtime);
    if (line.type == Line::Type::gc) {
      ++info.collections;
    } else if (line.type == Line::Type::allocations) {
      ++info.allocation_lines;
      info.allocation_samples += line.count;
    } else if (line.type == Line::Type::lost) {
      ++info.loss_lines;
      info.events_lost += line.count;
    }
  });
  for (const Runtime* runtime : all_runtimes()) {
    if (runtimes.contains(runtime)) info.runtimes.push_back(&runtime->traits());
  }
  info.bytes = input.bytes_read();
  info.lines_left_out = faults.lines_left_out;
  info.truncated = faults.is_cut || input.ended_by(Warning::truncated);
  return info;
}

}  // namespace longpole
