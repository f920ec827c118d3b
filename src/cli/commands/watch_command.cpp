#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <thread>

#include "base/id.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/options/memory_options.h"
#include "cli/options/options.h"
#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "cli/terminal/live_output.h"
#include "cli/terminal/standard_streams.h"
#include "io/rotating_log.h"
#include "model/memory_fanout.h"
#include "output/json/watch_json.h"
#include "output/text/watch_text.h"
#include "recording/process_json.h"

namespace longpole {
namespace {

constexpr const char* kWatchExamples = R"(Examples:
  longpole watch 4242                               print each collection; Ctrl+C ranks them
  longpole watch 4242 --log gc.log >/dev/null       leave it on, then: longpole memory gc.log*
  longpole watch 4242 --allocations off --stacks    trigger stacks alone, each in full
  longpole watch localhost:6060                     a Go service, through its trace)";

constexpr std::uint64_t kMostOlderLogs = 1000;

struct WatchArguments : MemoryArguments {
  std::optional<std::uint64_t> log_size;
  std::optional<std::uint64_t> older_logs;
  bool with_stacks = false;
};

RotatingLog::Limits log_limits(const WatchArguments& arguments) {
  if (arguments.outputs.log.empty() && (arguments.log_size || arguments.older_logs))
    throw UsageError("--log-size and --log-keep are limits for --log", "Add --log FILE.");
  RotatingLog::Limits limits;
  limits.file_bytes = arguments.log_size.value_or(limits.file_bytes);
  limits.older_files = arguments.older_logs.value_or(limits.older_files);
  if (limits.older_files < 1 || limits.older_files > kMostOlderLogs) {
    throw UsageError("--log-keep cannot be " + std::to_string(limits.older_files), "Give 1 to 1000.");
  }
  return limits;
}

// Without a duration, it is watched for ever.
std::unique_ptr<Target> target_of(const WatchArguments& arguments) {
  SourceOptions source = arguments.sources().front();
  const std::unique_ptr<Target> target = parse_target(source);
  if (!target) {
    throw UsageError(
        shell_word(source.source) + " is not a running service",
        "Give a process's id or name, or a Go service's HOST:PORT, from `longpole ps`. A recording is "
        "read by `longpole memory`.");
  }
  const RuntimeTraits& runtime = target->runtime().traits();
  if (!runtime.has_allocation_samples && arguments.query.allocations == Allocations::on) {
    throw UsageError(
        fmt::format("a {} trace has no allocation samples", runtime.label),
        fmt::format("`longpole memory` ranks a {} service's bytes, from its heap profile.", runtime.label));
  }
  source.duration = target->duration().value_or(kForever);
  return parse_target(source);
}

// Holds the watch back while the reader is slow, but never past its end, when there are files to finish.
class WatchScreen {
 public:
  WatchScreen(Nanos duration, bool is_wanted)
      : ends_at_(duration == kForever ? kForever : monotonic_now() + duration), is_wanted_(is_wanted) {}

  void show(const std::string& text) {
    if (!is_wanted_) return;
    output_.print(text);
    while (output_.is_backed_up() && !Interruption::stop().raised() && monotonic_now() < ends_at_)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (output_.has_failed()) Interruption::end();
  }

  // The end of a watch may be weeks away, so each is said when it first happens.
  void warn_once(const Warnings& warnings) {
    const Warnings fresh = warnings.without(said_);
    if (fresh.entries().empty()) return;
    said_.add_all(fresh);
    output_.print("", fresh);
  }

  void finish() {
    if (const std::optional<Error> failure = output_.finish()) throw Error(*failure);
  }

 private:
  LiveOutput output_;
  Nanos ends_at_;
  bool is_wanted_;
  Warnings said_;
};

// Nobody has read the answer, so only the fate of the file is still worth saying.
void drop_warnings_about_answer(Warnings& warnings) {
  for (std::size_t index = 0; index < index_of(Warning::count_); ++index) {
    if (id_at<Warning>(index) != Warning::save_failed) warnings.remove(id_at<Warning>(index));
  }
}

int run(WatchArguments& arguments, Warnings& warnings) {
  const RotatingLog::Limits limits = log_limits(arguments);
  arguments.outputs.older_logs = limits.older_files;
  const std::unique_ptr<Target> target = target_of(arguments);
  const Interruption interruption(true);
  Warnings about_log;
  std::optional<RotatingLog> log;
  if (!arguments.outputs.log.empty()) log.emplace(arguments.outputs.log, limits, about_log);
  // With >&-, the files are all that is wanted.
  WatchScreen screen(target->duration().value_or(kForever),
                     !is_output_closed() || (!log && arguments.common.save.empty()));
  const auto show = [&](const std::string& text) { screen.show(text); };

  StackTable stacks(arguments.app_prefixes);
  WatchText text(stacks, arguments.with_stacks, output_style(), show);
  WatchJson json(stacks, show);
  WatchJson log_lines(stacks, process_evidence_json, [&](const std::string& line) {
    log->write(line);
    screen.warn_once(about_log);
  });
  MemoryFanout outputs;
  if (log) outputs.add(log_lines);
  outputs.add(arguments.json ? static_cast<MemorySink&>(json) : text);

  const MemoryAnswer answer =
      explain_memory(*target, arguments.query, {}, stacks, &outputs, {Interruption::stop(), warnings});
  log_lines.flush();
  Warnings all = warnings;
  all.add_all(about_log);
  screen.show(format_memory(answer, arguments,
                            {answer.origin.file.empty() ? arguments.outputs.log : answer.origin.file}, stacks,
                            true, all));
  screen.finish();
  if (is_pipe_closed()) drop_warnings_about_answer(warnings);
  return 0;
}

}  // namespace

Command watch_command() {
  const auto arguments = std::make_shared<WatchArguments>();
  std::vector<Option> options = memory_options(
      *arguments, "TARGET", "A process's id or name, a .NET socket folder, or a Go service's HOST:PORT");
  std::ranges::find(options, "--duration", &Option::name)->help = "Stop after this long (default: never)";
  const Option older_logs =
      number_option("--log-keep", "N", "Older logs to keep (default 4)",
                    [arguments](std::uint64_t count) { arguments->older_logs = count; });
  options.insert(
      options.begin() + 1,
      {text_option("--log", "FILE", "Add each collection to this file too, as JSON lines",
                   arguments->outputs.log),
       size_option("--log-size", "Rotate the log at this size (default 64MiB)", arguments->log_size),
       older_logs, switch_option("--stacks", "Print each collection's whole stack", arguments->with_stacks)});
  return {"watch", "Print each garbage collection, and the code that set it off", kWatchExamples,
          std::move(options), [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
