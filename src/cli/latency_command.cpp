#include <memory>
#include <utility>

#include "base/text.h"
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
  longpole latency localhost:6060                      trace a service for 10 s and explain it
  longpole latency localhost:6060 --duration 30s --save slow.trace
  longpole latency slow.trace --endpoint 'GET /cart'   every cause, with stacks
  longpole latency slow.trace --request slowest        one request's path

The service must import net/http/pprof.)";

struct Arguments {
  SourceOptions source{.keep_in_cache = true};
  LatencyQuery query;
  std::string requests;
  std::string request;
  std::vector<std::string> app_prefixes;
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

// Empty for the slowest.
std::optional<RequestId> parse_request(const Arguments& arguments) {
  if (arguments.request == "slowest") return std::nullopt;
  const std::optional<RequestId> id = RequestId::parse(arguments.request);
  if (!id) {
    throw UsageError("--request cannot be " + shell_word(arguments.request),
                     "Give slowest, or an id that latency printed.");
  }
  if (go_endpoint_of(arguments.source)) {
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

void print_request(const Arguments& arguments, StackTable& stacks, Warnings& warnings) {
  const std::optional<RequestId> id = parse_request(arguments);
  const RequestDetail detail = read_source(arguments.source, warnings, [&](Input& input) {
    return explain_request(input, arguments.query, id, stacks);
  });
  print(arguments.json ? request_json(detail, stacks, warnings)
                       : waterfall(detail, stacks, arguments.all, output_style()));
}

void print_endpoints(const Arguments& arguments, StackTable& stacks, Warnings& warnings) {
  Provenance source;
  const LatencyReport report = read_source(arguments.source, warnings, [&](Input& input) {
    LatencyAnswer answer = explain_latency(input, arguments.query, stacks);
    source = {input.name(), input.file(), answer.extent, repeated_flags(arguments)};
    return std::move(answer.report);
  });
  Detail detail = arguments.all ? Detail::every_endpoint : Detail::first_screen;
  if (arguments.query.endpoint) detail = Detail::with_stacks;
  print(arguments.json ? latency_json(report, source, stacks, warnings)
                       : latency_text(report, source, stacks, detail, output_style()));
}

int run(Arguments& arguments, Warnings& warnings) {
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
      text_option("SOURCE", "SOURCE",
                  "HOST:PORT or URL of a Go service, a trace file, or - for standard input",
                  arguments->source.source),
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
  return {"latency", "Say which code makes each endpoint's slow requests slow", kExamples, std::move(options),
          [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
