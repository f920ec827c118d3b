#include <algorithm>
#include <csignal>
#include <memory>
#include <optional>

#include "base/text.h"
#include "capture/live_recording.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "cli/memory_options.h"
#include "cli/options.h"
#include "model/memory_fanout.h"
#include "output/watch_json.h"
#include "output/watch_text.h"
#include "sources/rotating_log.h"

namespace longpole {
namespace {

constexpr const char* kWatchExamples = R"(Examples:
  longpole watch 4242                               print each collection; Ctrl+C ranks them
  longpole watch 4242 --log gc.log >/dev/null       leave it on, then: longpole memory gc.log*
  longpole watch 4242 --allocations off --stacks    trigger stacks alone, each in full
  longpole watch localhost:6060                     a Go service, through its trace)";

constexpr std::uint64_t kMostOlderLogs = 1000;

struct WatchArguments : MemoryArguments {
  std::string log;
  std::optional<std::uint64_t> log_size;
  std::optional<std::uint64_t> older_logs;
  bool with_stacks = false;
};

// When the reader of our output goes away, the write fails and the target is let go in order. Only then
// does SIGPIPE end the process, quietly as usual.
class DelayedBrokenPipe {
 public:
  DelayedBrokenPipe() {
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before_);
  }
  DelayedBrokenPipe(const DelayedBrokenPipe&) = delete;
  DelayedBrokenPipe& operator=(const DelayedBrokenPipe&) = delete;
  ~DelayedBrokenPipe() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

void print_now(const std::string& text) {
  print(text);
  flush_output();
}

SourceOptions target_of(const WatchArguments& arguments) {
  SourceOptions target = arguments.sources().front();
  if (!is_live(target)) {
    throw UsageError(shell_word(target.source) + " is not a running service",
                     "Give a .NET process id or a Go service's HOST:PORT, from `longpole ps`. A recording is "
                     "read by `longpole memory`.");
  }
  const std::optional<GoEndpoint> endpoint = go_endpoint_of(target);
  if (endpoint && arguments.query.allocations == Allocations::on) {
    throw UsageError("a Go trace has no allocation samples",
                     "`longpole memory` ranks a Go service's bytes, from its heap profile.");
  }
  if (!target.duration) target.duration = endpoint && endpoint->duration ? endpoint->duration : kForever;
  target.streaming_command = "watch";
  return target;
}

std::optional<RotatingLog> open_log(const WatchArguments& arguments, Warnings& warnings) {
  if (arguments.log.empty()) {
    if (!arguments.log_size && !arguments.older_logs) return std::nullopt;
    throw UsageError("--log-size and --log-keep are limits for --log", "Add --log FILE.");
  }
  RotatingLog::Limits limits;
  limits.file_bytes = arguments.log_size.value_or(limits.file_bytes);
  limits.older_files = arguments.older_logs.value_or(limits.older_files);
  if (limits.older_files < 1 || limits.older_files > kMostOlderLogs) {
    throw UsageError("--log-keep cannot be " + std::to_string(limits.older_files), "Give 1 to 1000.");
  }
  return RotatingLog(arguments.log, limits, warnings);
}

int run(const WatchArguments& arguments, Warnings& warnings) {
  const SourceOptions target = target_of(arguments);
  std::optional<RotatingLog> log = open_log(arguments, warnings);
  StackTable stacks(arguments.app_prefixes);
  WatchText text(stacks, arguments.with_stacks, output_style(), print_now);
  WatchJson json(stacks, false, print_now);
  WatchJson log_lines(stacks, true, [&](const std::string& line) {
    const bool had_failed = warnings.has(Warning::log_failed);
    log->write(line);
    // The end of a watch may be weeks away.
    if (!had_failed && warnings.has(Warning::log_failed)) print_warnings(warnings);
  });
  MemoryFanout outputs;
  if (log) outputs.add(log_lines);
  outputs.add(arguments.json ? static_cast<MemorySink&>(json) : text);

  const DelayedBrokenPipe delayed_broken_pipe;
  const Interruption interruption(true);
  const MemoryAnswer answer =
      explain_memory({&target, 1}, arguments.query, {}, stacks, &outputs, {Interruption::stop(), warnings});
  log_lines.flush();
  print_memory(answer, arguments, {answer.origin.file.empty() ? arguments.log : answer.origin.file}, stacks,
               true, warnings);
  flush_output();
  return 0;
}

}  // namespace

Command watch_command() {
  const auto arguments = std::make_shared<WatchArguments>();
  std::vector<Option> options =
      memory_options(*arguments, "TARGET", "A .NET process id, or a Go service's HOST:PORT");
  std::ranges::find(options, "--duration", &Option::name)->help = "Stop after this long (default: never)";
  Option older_logs = id_option("--log-keep", "Older logs to keep (default 4)", arguments->older_logs);
  older_logs.value_name = "N";
  options.insert(
      options.begin() + 1,
      {text_option("--log", "FILE", "Add each collection to this file too, as JSON lines", arguments->log),
       size_option("--log-size", "Rotate the log at this size (default 64MiB)", arguments->log_size),
       older_logs, switch_option("--stacks", "Print each collection's whole stack", arguments->with_stacks)});
  return {"watch", "Print each garbage collection, and the code that set it off", kWatchExamples,
          std::move(options), [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
