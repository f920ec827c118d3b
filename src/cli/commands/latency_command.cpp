#include <algorithm>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <utility>

#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/each_service.h"
#include "cli/commands/reading.h"
#include "cli/options/options.h"
#include "cli/options/request_options.h"
#include "cli/options/source_arguments.h"
#include "io/file_identity.h"
#include "output/json/latency_json.h"
#include "output/text/latency_text.h"
#include "output/text/waterfall.h"
#include "queries/latency/dotnet_request_capture.h"
#include "queries/latency/latency_query.h"
#include "queries/memory/explain_memory.h"
#include "queries/sources/folders.h"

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

struct LatencyArguments : SourceArguments {
  LatencyQuery query;
  std::string request;
  std::vector<std::string> app_prefixes;
  std::optional<double> max_overhead;
  bool without_profiler = false;
  bool all = false;
  bool json = false;
};

// Empty for the slowest.
std::optional<RequestId> parse_request(const LatencyArguments& arguments) {
  if (arguments.request == "slowest") return std::nullopt;
  const std::optional<RequestId> id = RequestId::parse(arguments.request);
  if (!id) {
    throw UsageError("--request cannot be " + shell_word(arguments.request),
                     "Give slowest, or an id that latency printed.");
  }
  if (go_endpoint_of(arguments.common) || process_id_of(arguments.common)) {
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

RequestRecording record_process(ProcessId pid, const LatencyArguments& arguments, Warnings& warnings) {
  if (arguments.query.mode == go::RequestMode::tasks || arguments.query.handler ||
      arguments.without_profiler) {
    throw UsageError("--requests tasks, --handler and --no-cpu-profile are for Go services",
                     "Use --max-overhead to make tracing cheaper.");
  }
  const Interruption interruption(true);
  ProgressLine progress("Tracing process " + fmt::to_string(pid),
                        arguments.common.duration.value_or(kDefaultDuration));
  return record_dotnet_requests(
      pid, arguments.common, arguments.max_overhead.value_or(kDefaultMaxOverhead),
      {Interruption::stop(), warnings, [&](std::uint64_t bytes) { progress.set_bytes(bytes); }});
}

using RequestWork = std::function<void(const RequestSource&)>;

void read_pool(std::span<const SourceOptions> sources, Warnings& warnings, const RequestWork& work) {
  std::vector<std::string> files;
  for (const SourceOptions& source : sources) files.push_back(source.source);
  const Interruption interruption(false);
  ProgressLine progress("Reading " + counted(files.size(), "file"), 0);
  work(requests_in(
      files, {Interruption::stop(), warnings, [&](std::uint64_t bytes) { progress.set_bytes(bytes); }}));
}

// Gives `work` the service's requests, and returns the one file that holds them, if any does.
std::string read_requests(const LatencyArguments& arguments, const Service& service, Warnings& warnings,
                          const RequestWork& work) {
  std::error_code ignored;
  if (arguments.names.size() + (arguments.common.pid ? 1 : 0) > 1 ||
      std::filesystem::is_directory(arguments.common.source, ignored)) {
    read_pool(service.sources, warnings, work);
    return {};
  }
  const std::optional<ProcessId> pid = process_id_of(arguments.common);
  if (!pid) {
    return read_source(arguments.common, warnings, [&](Input& input) {
      work(requests_in(input));
      return can_be_read_later(input.file()) ? input.file() : "";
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

std::string format_request(const LatencyArguments& arguments, const Service& service, Warnings& warnings) {
  const std::optional<RequestId> id = parse_request(arguments);
  StackTable stacks(arguments.app_prefixes);
  RequestAnswer answer;
  read_requests(arguments, service, warnings, [&](const RequestSource& source) {
    answer = explain_request(source, arguments.query, {id}, stacks);
  });
  if (arguments.json) return request_json(answer.detail, stacks, answer.runtime, warnings);
  return (service.name.empty() ? "" : printable(service.name) + ": ") +
         waterfall(answer.detail, stacks, answer.runtime, arguments.all, output_style());
}

std::string format_endpoints(const LatencyArguments& arguments, const Service& service, Warnings& warnings) {
  StackTable stacks(arguments.app_prefixes);
  LatencyAnswer answer;
  const std::string file = read_requests(arguments, service, warnings, [&](const RequestSource& source) {
    answer = explain_latency(source, arguments.query, stacks, warnings);
  });
  const auto& [found, report] = answer;
  Provenance source{service.name.empty() ? found.name : service.name,
                    file,
                    found.extent,
                    repeated_flags(arguments),
                    found.runtime,
                    found.tracing,
                    found.pooled_files};
  if (!found.pooled_files.empty() && std::ranges::all_of(arguments.names, can_be_read_later)) {
    for (const std::string& name : arguments.names)
      source.pooled_arguments += (source.pooled_arguments.empty() ? "" : " ") + shell_word(name);
  }
  Detail detail = arguments.all ? Detail::every_endpoint : Detail::first_screen;
  if (arguments.query.endpoint) detail = Detail::with_stacks;
  return arguments.json ? latency_json(report, source, stacks, warnings)
                        : latency_text(report, source, stacks, detail, output_style());
}

// An id is of one file, so the services that lack it are no news.
void print_request_by_id(const LatencyArguments& arguments, std::span<const Service> services,
                         Warnings& warnings) {
  Warnings unheeded;
  for_each_service(services, unheeded, [&](const Service& service) {
    Warnings own;
    print(format_request(arguments, service, own));
    warnings.add_all(own);
  });
}

int run(LatencyArguments& arguments, Warnings& warnings) {
  if (arguments.max_overhead && (*arguments.max_overhead <= 0 || *arguments.max_overhead > 1))
    throw UsageError("--max-overhead cannot be " + percent(*arguments.max_overhead),
                     "Give a percentage above 0 and up to 100, such as 10%.");
  arguments.common.cache_series = "capture";
  if (!arguments.names.empty()) arguments.common.source = arguments.names.front();
  arguments.common.with_cpu_profiler = !arguments.without_profiler;
  const std::vector<SourceOptions> sources = arguments.sources(kTraces);
  const bool has_id = !arguments.request.empty() && parse_request(arguments);
  if (const auto services = has_id ? split_by_service(sources) : std::vector<Service>(); !services.empty()) {
    print_request_by_id(arguments, services, warnings);
    return 0;
  }
  print_each_service(sources, arguments.json, warnings, [&](const Service& service, Warnings& own) {
    return (arguments.request.empty() ? format_endpoints : format_request)(arguments, service, own);
  });
  return 0;
}

}  // namespace

Command latency_command() {
  const auto arguments = std::make_shared<LatencyArguments>();
  std::vector<Option> options = source_options(
      *arguments, "SOURCE",
      "HOST:PORT or URL of a Go service, a .NET process id, trace files or a folder of them, or - for "
      "standard input");
  options.insert(
      options.end(),
      {{"--endpoint", "NAME", "Only this endpoint, with every cause and its stacks",
        [arguments](const std::string& name) { arguments->query.endpoint = name; }},
       text_option("--request", "ID|slowest", "Draw one request's critical path", arguments->request),
       switch_option("--all", "Explain every endpoint; with --request, show every step", arguments->all),
       app_option(arguments->app_prefixes),
       json_option(arguments->json)});
  std::ranges::move(request_options(arguments->query), std::back_inserter(options));
  add_live_options(options, arguments->common);
  options.push_back(
      switch_option("--no-cpu-profile", "Leave the service's CPU profiler off", arguments->without_profiler));
  options.push_back(percent_option(
      "--max-overhead", "The throughput that a .NET service may lose, averaged over --duration (default 10%)",
      arguments->max_overhead));
  return {"latency", "Say which code makes each endpoint's slow requests slow", kLatencyExamples,
          std::move(options), [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
