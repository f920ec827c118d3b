#include "capture/watch_log_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/text.h"
#include "formats/watch_log/reader.h"
#include "runtimes/dotnet/code_owner.h"
#include "runtimes/go/code_owner.h"

namespace longpole {
namespace {

using watch_log::Line;

class LogReplay {
 public:
  LogReplay(bool with_allocations, StackTable& stacks, MemorySink& sink)
      : with_allocations_(with_allocations), stacks_(stacks), sink_(sink) {}

  void on_line(const Line& line) {
    const std::optional<Runtime> runtime = runtime_named(line.runtime);
    if (!runtime) return;
    // Times are written to the microsecond, so the lines of one watch agree on its start only that far.
    const Nanos start = static_cast<Nanos>(line.time) - line.offset;
    if (!start_ || std::abs(start - *start_) > kMicrosecond || *runtime != runtime_) {
      start_ = (start + kMicrosecond - 1) / kMicrosecond * kMicrosecond;
      runtime_ = *runtime;
      sink_.begin(runtime_, WallTime{*start_});
    }
    if (line.type == Line::Type::gc) on_collection(line);
    if (line.type == Line::Type::allocations && with_allocations_) on_allocations(line);
    if (line.type == Line::Type::lost) sink_.on_lost(line.offset, line.count);
  }

  [[nodiscard]] bool has_begun() const { return start_.has_value(); }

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
                         .stack = intern(line.stack)});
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
        const Owner owner = runtime_ == Runtime::go ? go::guess_owner(frame->function, frame->file)
                                                    : dotnet::guess_owner(frame->function);
        function = stacks_.intern_function(frame->function, frame->file, owner);
      }
      stack = stacks_.intern({stack, function, stacks_.intern_text(frame->file), frame->line});
    }
    return stack;
  }

  bool with_allocations_;
  StackTable& stacks_;
  MemorySink& sink_;
  Runtime runtime_ = Runtime::dotnet;
  std::optional<Nanos> start_;
};

}  // namespace

MemoryOrigin read_watch_log(Input& input, bool with_allocations, StackTable& stacks, MemorySink& sink) {
  LogReplay replay(with_allocations, stacks, sink);
  watch_log::Reader reader([&](const Line& line) { replay.on_line(line); });
  for (Bytes chunk = input.next(); !chunk.empty(); chunk = input.next()) reader.feed(chunk);
  reader.finish();
  if (!replay.has_begun()) {
    throw Error(input.name() + " is a watch log without one whole line", "Let the watch run for longer.");
  }
  input.keep();
  if (reader.bad_lines() > 0) {
    input.warnings().add(Warning::bad_log_lines,
                         fmt::format("{} of {}, from line {}", counted(reader.bad_lines(), "line"),
                                     input.name(), reader.first_bad_line()));
  }
  if (stacks.full()) input.warnings().add(Warning::too_many_stacks);
  return {.name = input.name(),
          .file = input.file(),
          .why_unnamed = "they had no name yet when they were logged"};
}

}  // namespace longpole
