#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

#include "base/text.h"
#include "cli/command.h"
#include "cli/options/options.h"
#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "cli/terminal/live_output.h"
#include "host/process.h"
#include "host/supervisor.h"
#include "io/file_source.h"
#include "recorder/config.h"
#include "recorder/recorder.h"

namespace longpole {
namespace {

constexpr const char* kRecordExamples = R"(Examples:
  longpole record localhost:6060 --slower-than 500ms --slower-than 'GET /export=10s'
  longpole record Shop.Api --heap-over 2GiB --out /var/lib/longpole    a .NET process, by name
  longpole record localhost:6060 --listen 9464 --on-snapshot ./upload  metrics for Prometheus
  longpole record --config longpole.toml
  pkill -USR1 -x longpole                                              take a snapshot now
  longpole latency longpole-snapshots                                  rank all snapshots together

A snapshot is also taken when the target stalls, exits or crashes.)";

constexpr std::size_t kMaxConfigBytes = 1 << 20;

struct RecordArguments {
  std::vector<std::string> targets;
  std::string config;
  std::optional<Nanos> duration;
  bool is_supervised = false;
  bool json = false;
  // Flags are applied after the config file, which they override.
  std::vector<std::function<void(RecorderSettings&)>> overrides;
  HttpSettings http;
};

std::string read_config(const std::string& path) {
  const auto file = open_file(path);
  std::string text;
  for (Bytes chunk = file->next(); !chunk.empty(); chunk = file->next()) {
    text += as_text(chunk);
    if (text.size() > kMaxConfigBytes)
      throw UsageError(path + " is too large to be a config file", "Check the path.");
  }
  return text;
}

RecorderSettings settings_from(const RecordArguments& arguments) {
  if (arguments.config.empty() == arguments.targets.empty()) {
    throw UsageError(
        arguments.config.empty() ? "nothing to record" : "a target and --config cannot be given together",
        "Give a Go service's HOST:PORT, a process's id or name, or --config FILE.");
  }
  RecorderSettings settings;
  if (!arguments.config.empty()) settings = parse_config(read_config(arguments.config), arguments.config);
  for (const std::string& target : arguments.targets) settings.targets.push_back({target});
  for (const auto& apply : arguments.overrides) apply(settings);
  for (TargetSettings& target : settings.targets) target.http.override_with(arguments.http);
  return settings;
}

void print_log(RecorderLog& log, std::chrono::milliseconds timeout, bool as_json, LiveOutput& output) {
  for (LogMessage& item : log.take(timeout))
    output.print(std::move(as_json ? item.json : item.text), std::move(item.warnings));
}

// A target suffers while its reader is suspended, so all are let go first.
void suspend_recorder(RecorderControl& control) {
  constexpr Nanos kLongestLettingGo = 10 * kSecond;
  control.is_paused = true;
  const Nanos deadline = monotonic_now() + kLongestLettingGo;
  while (control.open_connections > 0 && monotonic_now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  Interruption::suspend();
  control.is_paused = false;
}

int run(const RecordArguments& arguments, Warnings& warnings) {
  const Nanos ends_at = arguments.duration ? monotonic_now() + *arguments.duration : kForever;
  if (arguments.is_supervised) {
    if (const std::optional<int> exit_code = supervise(ends_at, print_note)) return *exit_code;
  }
  const RecorderSettings settings = settings_from(arguments);
  // Large buffers then go back to the system when they are freed, whichever thread had them.
  mallopt(M_MMAP_THRESHOLD, 256 << 10);  // NOLINT(concurrency-mt-unsafe): there is one thread so far.
  const Interruption interruption(true);
  RecorderControl control;
  RecorderLog log;
  LiveOutput output;
  Recorder recorder(settings, !arguments.config.empty(), control, log);
  while (recorder.is_recording() && monotonic_now() < ends_at && !Interruption::is_ending()) {
    constexpr std::chrono::milliseconds kSignalDelay{50};
    if (output.is_backed_up()) {
      std::this_thread::sleep_for(kSignalDelay);
    } else {
      print_log(log, kSignalDelay, arguments.json, output);
    }
    control.snapshots_asked = Interruption::snapshot_signals();
    if (Interruption::wants_suspension()) suspend_recorder(control);
  }
  control.snapshots_asked = Interruption::snapshot_signals();
  const std::optional<Error> failure = recorder.finish();
  print_log(log, {}, arguments.json, output);
  // Recording matters more than its log, which may be on the very disk that is full.
  if (const std::optional<Error> unprinted = output.finish())
    warnings.add(Warning::log_failed, unprinted->what());
  if (failure) throw Error(*failure);
  return 0;
}

template <class Settings, class Apply>
void add_flags(std::span<const Setting<Settings>> settings, RecordArguments& arguments,
               std::vector<Option>& options, Apply apply) {
  for (const Setting<Settings>& setting : settings) {
    options.push_back(
        setting_option(setting.key, setting.value_name, setting.help,
                       [&arguments, &setting, apply](const std::string& text) {
                         Settings trial;
                         setting.apply(trial, text);
                         arguments.overrides.emplace_back(
                             [&setting, text, apply](RecorderSettings& all) { apply(setting, text, all); });
                       }));
  }
}

}  // namespace

Command record_command() {
  const auto arguments = std::make_shared<RecordArguments>();
  const auto add_target = [arguments](const std::string& target) {
    if (target.empty()) throw UsageError("a target is empty", "Check the variable that it came from.");
    arguments->targets.push_back(target);
  };
  std::vector<Option> options{
      {"TARGET", "TARGET", "A Go service's HOST:PORT or URL, a process's id or name, or a .NET socket folder",
       add_target, true},
      {"--pid", "PID", "A process",
       [add_target](const std::string& text) { add_target(fmt::to_string(parse_process_id(text))); }},
      text_option("--config", "FILE", "A TOML file of targets, each with its own rules", arguments->config)};
  add_flags(target_settings(), *arguments, options,
            [](const auto& setting, const std::string& text, RecorderSettings& all) {
              for (TargetSettings& target : all.targets) setting.apply(target, text);
            });
  add_http_options(options, arguments->http);
  add_flags(
      recorder_settings(), *arguments, options,
      [](const auto& setting, const std::string& text, RecorderSettings& all) { setting.apply(all, text); });
  options.push_back(
      duration_option("--duration", "Stop after this long (default: never)", arguments->duration));
  options.push_back(switch_option("--supervise",
                                  "Restart after any error or crash instead of exiting; use it in a sidecar",
                                  arguments->is_supervised));
  options.push_back(json_option(arguments->json));
  return {"record", "Keep the last seconds in memory, and save them when something goes wrong",
          kRecordExamples, std::move(options),
          [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
