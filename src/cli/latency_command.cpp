#include <charconv>
#include <functional>
#include <memory>
#include <utility>

#include "base/text.h"
#include "capture/dotnet_request_capture.h"
#include "capture/latency_capture.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "output/latency_json.h"
#include "output/latency_text.h"
#include "output/waterfall.h"

namespace longpole {
namespace {

constexpr const char* kExamples = R"(Examples:
  longpole latency localhost:6060                      trace a Go service for 10 s and explain it
  longpole latency --pid 4242                          the same for an ASP.NET Core service
  longpole latency localhost:6060 --duration 30s --save slow.trace
  longpole latency slow.trace --endpoint 'GET /cart'   every cause, with stacks
  longpole latency slow.trace --request slowest        one request's path

A Go service must import net/http/pprof.)";

struct Arguments {
  SourceOptions source{.keep_in_cache = true};
  std::vector<std::string> names;
  LatencyQuery query;
  std::string requests;
  std::string request;
  std::vector<std::string> app_prefixes;
  double max_overhead = kDefaultMaxOverhead;
  bool without_profiler = false;
  bool all = false;
  bool json = false;
};

go::RequestMode parse_mode(const std::string& text) {
  if (text.empty() || text == "auto") return go::RequestMode::automatic;
  if (text == "tasks") return go::RequestMode::tasks;
  if (text == "http") return go::RequestMode::http;
  throw UsageError("--requests cannot be " + shell_word(text), "Give auto, tasks or http.");
}

double parse_overhead(const std::string& text) {
  double percent = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  if (std::string_view(end) == "%" && percent > 0 && percent <= 100) return percent / 100;
  throw UsageError("--max-overhead cannot be " + shell_word(text),
                   "Give a percentage above 0 and up to 100, such as 10%.");
}

// Empty for the slowest.
std::optional<RequestId> parse_request(const Arguments& arguments) {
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

std::string repeated_flags(const Arguments& arguments) {
  std::string flags = arguments.requests.empty() ? "" : " --requests " + arguments.requests;
  for (const std::string& prefix : arguments.app_prefixes) flags += " --app " + shell_word(prefix);
  return flags;
}

RequestRecording record_process(pid_t pid, const Arguments& arguments, Warnings& warnings) {
  if (arguments.query.mode == go::RequestMode::tasks || arguments.without_profiler) {
    throw UsageError("--requests tasks and --no-cpu-profile are for Go services",
                     "Use --max-overhead to make tracing cheaper.");
  }
  const Interruption interruption(true);
  ProgressLine progress("Tracing process " + std::to_string(pid),
                        arguments.source.duration.value_or(kDefaultDuration));
  return record_dotnet_requests(
      pid, arguments.source, arguments.max_overhead,
      {Interruption::stop(), warnings, [&](std::uint64_t bytes) { progress.set_bytes(bytes); }});
}

// Gives `work` the source as an input, and returns the file that holds the same bytes, if any does.
std::string read_requests(const Arguments& arguments, Warnings& warnings,
                          const std::function<void(Input&)>& work) {
  const std::optional<pid_t> pid = process_id_of(arguments.source);
  if (!pid) {
    return read_source(arguments.source, warnings, [&](Input& input) {
      work(input);
      return input.file();
    });
  }
  const RequestRecording recording = record_process(*pid, arguments, warnings);
  // A Ctrl+C that ended the recording still wants its answer.
  const StopFlag never;
  Input input({.source = recording.bytes->path()}, {never, warnings});
  input.rename(recording.name);
  work(input);
  return recording.saved;
}

void print_request(const Arguments& arguments, StackTable& stacks, Warnings& warnings) {
  const std::optional<RequestId> id = parse_request(arguments);
  RequestDetail detail;
  Runtime runtime{};
  read_requests(arguments, warnings, [&](Input& input) {
    detail = explain_request(input, arguments.query, id, stacks);
    runtime = runtime_of(input);
  });
  print(arguments.json ? request_json(detail, stacks, runtime, warnings)
                       : waterfall(detail, stacks, runtime, arguments.all, output_style()));
}

void print_endpoints(const Arguments& arguments, StackTable& stacks, Warnings& warnings) {
  Provenance source;
  LatencyReport report;
  const std::string file = read_requests(arguments, warnings, [&](Input& input) {
    LatencyAnswer answer = explain_latency(input, arguments.query, stacks);
    source = {input.name(),      {},
              answer.extent,     repeated_flags(arguments),
              runtime_of(input), std::move(answer.tracing)};
    report = std::move(answer.report);
  });
  source.file = file;
  Detail detail = arguments.all ? Detail::every_endpoint : Detail::first_screen;
  if (arguments.query.endpoint) detail = Detail::with_stacks;
  print(arguments.json ? latency_json(report, source, stacks, warnings)
                       : latency_text(report, source, stacks, detail, output_style()));
}

int run(Arguments& arguments, Warnings& warnings) {
  if (arguments.names.size() + (arguments.source.pid ? 1 : 0) != 1) {
    throw UsageError("latency needs exactly one SOURCE",
                     "Give a Go service's HOST:PORT, a .NET process id, or a trace file.");
  }
  if (!arguments.names.empty()) arguments.source.source = arguments.names.front();
  arguments.query.mode = parse_mode(arguments.requests);
  arguments.source.with_cpu_profiler = !arguments.without_profiler;
  StackTable stacks(arguments.app_prefixes);
  (arguments.request.empty() ? print_endpoints : print_request)(arguments, stacks, warnings);
  return 0;
}

}  // namespace

Command latency_command() {
  const auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options{
      {"SOURCE", "SOURCE",
       "HOST:PORT or URL of a Go service, a .NET process id, a trace file, or - for standard input",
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
      text_option("--requests", "auto|tasks|http", "What counts as a request (default auto)",
                  arguments->requests),
      switch_option("--all", "Explain every endpoint; with --request, show every step", arguments->all),
      app_option(arguments->app_prefixes),
      json_option(arguments->json)};
  add_live_options(options, arguments->source);
  options.push_back(
      switch_option("--no-cpu-profile", "Leave the service's CPU profiler off", arguments->without_profiler));
  options.push_back(
      {"--max-overhead", "PERCENT",
       "The throughput that a .NET service may lose, averaged over --duration (default 10%)",
       [arguments](const std::string& text) { arguments->max_overhead = parse_overhead(text); }});
  return {"latency", "Say which code makes each endpoint's slow requests slow", kExamples, std::move(options),
          [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
