#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <utility>

#include "base/text.h"
#include "capture/dotnet_request_capture.h"
#include "capture/folders.h"
#include "capture/latency_capture.h"
#include "capture/memory_capture.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "cli/request_options.h"
#include "output/latency_json.h"
#include "output/latency_text.h"
#include "output/waterfall.h"

namespace longpole {
namespace {

constexpr const char* kLatencyExamples = R"(Examples:
  longpole latency localhost:6060                      trace a Go service for 10 s and explain it
  longpole latency --pid 4242                          the same for an ASP.NET Core service
  longpole latency localhost:6060 --duration 30s --save slow.trace
  longpole latency slow.trace --endpoint 'GET /cart'   every cause, with stacks
  longpole latency slow.trace --request slowest        one request's path
  longpole latency slow.trace --handler 'main\.handleJob$'   a queue consumer's jobs

A Go service must import net/http/pprof.)";

struct LatencyArguments {
  SourceOptions source{.keep_in_cache = true};
  std::vector<std::string> names;
  LatencyQuery query;
  std::string request;
  std::vector<std::string> app_prefixes;
  double max_overhead = kDefaultMaxOverhead;
  bool without_profiler = false;
  bool all = false;
  bool json = false;
};

double parse_overhead(const std::string& text) {
  double percent = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  if (std::string_view(end) == "%" && percent > 0 && percent <= 100) return percent / 100;
  throw UsageError("--max-overhead cannot be " + shell_word(text),
                   "Give a percentage above 0 and up to 100, such as 10%.");
}

// Empty for the slowest.
std::optional<RequestId> parse_request(const LatencyArguments& arguments) {
  if (arguments.request == "slowest") return std::nullopt;
  const std::optional<RequestId> id = RequestId::parse(arguments.request);
  if (!id) {
    throw UsageError("--request cannot be " + shell_word(arguments.request),
                     "Give slowest, or an id that latency printed.");
  }
  if (go_endpoint_of(arguments.source) || process_id_of(arguments.source)) {
    throw UsageError("a request's id belongs to one capture, and a running service would give a new one",
                     "Name the file that the earlier command printed, or use --request slowest.");
  }
  return id;
}

std::string repeated_flags(const LatencyArguments& arguments) {
  std::string flags = request_flags(arguments.query);
  for (const std::string& prefix : arguments.app_prefixes) flags += " --app " + shell_word(prefix);
  return flags;
}

RequestRecording record_process(pid_t pid, const LatencyArguments& arguments, Warnings& warnings) {
  if (arguments.query.mode == go::RequestMode::tasks || arguments.query.handler ||
      arguments.without_profiler) {
    throw UsageError("--requests tasks, --handler and --no-cpu-profile are for Go services",
                     "Use --max-overhead to make tracing cheaper.");
  }
  const Interruption interruption(true);
  ProgressLine progress("Tracing process " + std::to_string(pid),
                        arguments.source.duration.value_or(kDefaultDuration));
  return record_dotnet_requests(
      pid, arguments.source, arguments.max_overhead,
      {Interruption::stop(), warnings, [&](std::uint64_t bytes) { progress.set_bytes(bytes); }});
}

using RequestWork = std::function<void(const RequestSource&)>;

void read_pool(const LatencyArguments& arguments, Warnings& warnings, const RequestWork& work) {
  const std::vector<std::string> files = expand_folders(arguments.names, kTraces);
  const auto is_live = [](const std::string& name) {
    return go_endpoint_of({name}) || process_id_of({name});
  };
  if (arguments.source.pid || !arguments.source.save.empty() || std::ranges::any_of(files, is_live)) {
    throw UsageError("a running service, or a source to be saved, cannot be pooled with others",
                     "Give one source.");
  }
  const Interruption interruption(false);
  ProgressLine progress("Reading " + counted(files.size(), "file"), 0);
  work(requests_in(
      files, {Interruption::stop(), warnings, [&](std::uint64_t bytes) { progress.set_bytes(bytes); }}));
}

// Gives `work` the source's requests, and returns the one file that holds them, if any does.
std::string read_requests(const LatencyArguments& arguments, Warnings& warnings, const RequestWork& work) {
  std::error_code ignored;
  if (arguments.names.size() + (arguments.source.pid ? 1 : 0) > 1 ||
      std::filesystem::is_directory(arguments.source.source, ignored)) {
    read_pool(arguments, warnings, work);
    return {};
  }
  const std::optional<pid_t> pid = process_id_of(arguments.source);
  if (!pid) {
    return read_source(arguments.source, warnings, [&](Input& input) {
      work(requests_in(input));
      return input.file();
    });
  }
  const RequestRecording recording = record_process(*pid, arguments, warnings);
  // A Ctrl+C that ended the recording still wants its answer.
  const StopFlag never;
  Input input({.source = recording.bytes->path()}, {never, warnings});
  input.rename(recording.name);
  work(requests_in(input));
  return recording.saved;
}

void print_request(const LatencyArguments& arguments, StackTable& stacks, Warnings& warnings) {
  const std::optional<RequestId> id = parse_request(arguments);
  RequestAnswer answer;
  read_requests(arguments, warnings, [&](const RequestSource& source) {
    answer = explain_request(source, arguments.query, {id}, stacks);
  });
  print(arguments.json ? request_json(answer.detail, stacks, answer.runtime, warnings)
                       : waterfall(answer.detail, stacks, answer.runtime, arguments.all, output_style()));
}

void print_endpoints(const LatencyArguments& arguments, StackTable& stacks, Warnings& warnings) {
  LatencyAnswer answer;
  const std::string file = read_requests(arguments, warnings, [&](const RequestSource& source) {
    answer = explain_latency(source, arguments.query, stacks, warnings);
  });
  const auto& [found, report] = answer;
  Provenance source{found.name,    file,          found.extent,      repeated_flags(arguments),
                    found.runtime, found.tracing, found.pooled_files};
  for (const std::string& name : found.pooled_files.empty() ? std::vector<std::string>() : arguments.names) {
    source.pooled_arguments += (source.pooled_arguments.empty() ? "" : " ") + shell_word(name);
  }
  Detail detail = arguments.all ? Detail::every_endpoint : Detail::first_screen;
  if (arguments.query.endpoint) detail = Detail::with_stacks;
  print(arguments.json ? latency_json(report, source, stacks, warnings)
                       : latency_text(report, source, stacks, detail, output_style()));
}

int run(LatencyArguments& arguments, Warnings& warnings) {
  if (arguments.names.empty() && !arguments.source.pid) {
    throw UsageError("no SOURCE was given",
                     "Give a Go service's HOST:PORT, a .NET process id, or a trace file.");
  }
  if (!arguments.names.empty()) arguments.source.source = arguments.names.front();
  arguments.source.with_cpu_profiler = !arguments.without_profiler;
  StackTable stacks(arguments.app_prefixes);
  (arguments.request.empty() ? print_endpoints : print_request)(arguments, stacks, warnings);
  return 0;
}

}  // namespace

Command latency_command() {
  const auto arguments = std::make_shared<LatencyArguments>();
  std::vector<Option> options{
      {"SOURCE", "SOURCE",
       "HOST:PORT or URL of a Go service, a .NET process id, trace files or a folder of them, or - for "
       "standard input",
       [arguments](const std::string& name) {
         if (name.empty()) throw UsageError("SOURCE is empty", "Check the variable that it came from.");
         arguments->names.push_back(name);
       },
       true},
      {"--pid", "PID", "A .NET process, even if a file has that name",
       [arguments](const std::string& text) { arguments->source.pid = parse_process_id(text); }},
      {"--endpoint", "NAME", "Only this endpoint, with every cause and its stacks",
       [arguments](const std::string& name) { arguments->query.endpoint = name; }},
      text_option("--request", "ID|slowest", "Draw one request's critical path", arguments->request),
      switch_option("--all", "Explain every endpoint; with --request, show every step", arguments->all),
      app_option(arguments->app_prefixes),
      json_option(arguments->json)};
  std::ranges::move(request_options(arguments->query), std::back_inserter(options));
  add_live_options(options, arguments->source);
  options.push_back(
      switch_option("--no-cpu-profile", "Leave the service's CPU profiler off", arguments->without_profiler));
  options.push_back(
      {"--max-overhead", "PERCENT",
       "The throughput that a .NET service may lose, averaged over --duration (default 10%)",
       [arguments](const std::string& text) { arguments->max_overhead = parse_overhead(text); }});
  return {"latency", "Say which code makes each endpoint's slow requests slow", kLatencyExamples,
          std::move(options), [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
