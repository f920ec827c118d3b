#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <utility>

#include "base/lower_case.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/each_service.h"
#include "cli/options/options.h"
#include "cli/options/request_options.h"
#include "cli/options/source_arguments.h"
#include "cli/terminal/capture_progress.h"
#include "io/file_identity.h"
#include "output/json/latency_json.h"
#include "output/text/latency_text.h"
#include "output/text/waterfall.h"
#include "queries/downstream/call_following.h"
#include "queries/latency/latency_query.h"
#include "queries/memory/memory_query.h"
#include "queries/sources/folders.h"

namespace longpole {
namespace {

constexpr const char* kLatencyExamples = R"(Examples:
  longpole latency localhost:6060                      trace a Go service for 10 s and explain it
  longpole latency --pid 4242                          the same for an ASP.NET Core service
  longpole latency localhost:6060 --duration 30s --save slow.trace
  longpole latency front:6060 --downstream tax:6060    follow its calls into another service
  longpole latency slow.trace --endpoint 'GET /cart'   every cause, with stacks
  longpole latency slow.trace --request slowest        one request's path
  longpole latency slow.trace --handler 'main\.handleJob$'   a queue consumer's jobs

A Go service must import net/http/pprof.)";

struct LatencyArguments : SourceArguments {
  LatencyQuery query;
  std::string request;
  std::vector<std::string> app_prefixes;

  bool all = false;
  bool json = false;
};

// A W3C trace id, alone or in a whole traceparent header. Empty if the text is neither.
std::string trace_id_in(const std::string& text) {
  constexpr std::size_t kDigits = 32;
  const bool is_header = text.size() > kDigits + 3 && text[2] == '-' && text[kDigits + 3] == '-';
  std::string id = lower_case(is_header ? text.substr(3, kDigits) : text);
  return id.size() == kDigits && id.find_first_not_of("0123456789abcdef") == std::string::npos ? id : "";
}

WantedRequest parse_request(const LatencyArguments& arguments) {
  const std::string& text = arguments.request;
  if (text == "slowest") return {};
  if (text.starts_with('/')) return {.labels = {.url_path = text.substr(0, text.find('?'))}};
  if (std::string trace_id = trace_id_in(text); !trace_id.empty())
    return {.labels = {.trace_id = std::move(trace_id)}};
  const std::optional<RequestId> id = RequestId::parse(text);
  if (!id) {
    throw UsageError(
        "--request cannot be " + shell_word(text),
        "Give slowest, an id that latency printed, a W3C trace id, or a path that starts with /.");
  }
  if (parse_target(arguments.sources(kTraces).front())) {
    throw UsageError("a request's id belongs to one capture, and a running service would give a new one",
                     "Name the file that the earlier command printed, or use --request slowest.");
  }
  return {id};
}

// What a follow-up command must repeat of --since and --until.
std::string range_flags(const LatencyQuery& query) {
  const auto flag = [](std::string_view name, const std::optional<Moment>& moment) {
    if (!moment) return std::string();
    return fmt::format(" {} {}", name,
                       moment->is_wall_time ? format_rfc3339(WallTime{moment->value})
                                            : fmt::format("{}s", in_seconds(moment->value)));
  };
  return flag("--since", query.since) + flag("--until", query.until);
}

using RequestWork = std::function<void(const RequestSource&)>;

// How a follow-up command can get the same requests.
struct Replay {
  std::string file;  // Empty unless one file holds them.
  std::string flags;
};

// Everything is recorded first, since calls can be matched only once both ends are known.
Replay read_following_calls(const LatencyArguments& arguments, const Service& service,
                            std::span<const DownstreamSource> downstream, Warnings& warnings,
                            const RequestWork& work) {
  const std::unique_ptr<Target> target = parse_target(service.sources.front());
  const std::string others = " and " + counted(downstream.size(), "other service");
  const CaptureProgress progress(
      (target ? "Tracing " + target->name() : "Reading " + service.sources.front().source) + others,
      target.get(), warnings);
  const auto record = [&](const CaptureContext& context) {
    return target ? Recordings(target->runtime(), target->record_requests(arguments.query, context))
                  : Recordings(service.sources, "", context);
  };
  const JointCapture joint = capture_together(service.sources, downstream, record, progress.context());
  work(following_calls(
      requests_in(joint.own, warnings),
      match_calls(joint.own, joint.downstream, {arguments.query, arguments.app_prefixes}, warnings)));
  const std::string& save = service.sources.front().save;
  if (joint.is_saved_together && !save.empty()) return {save};
  return {joint.own.all().size() == 1 ? joint.own.all().front().lasting_file : "",
          joint.is_saved_together ? "" : downstream_flags(arguments)};
}

// Gives `work` the service's requests.
Replay read_requests(const LatencyArguments& arguments, const Service& service, Warnings& warnings,
                     const RequestWork& work) {
  if (const auto downstream = downstream_of(arguments, service.sources, warnings); !downstream.empty())
    return read_following_calls(arguments, service, downstream, warnings, work);
  const SourceOptions& first = service.sources.front();
  if (const std::unique_ptr<Target> target = parse_target(first)) {
    const CaptureProgress progress("Tracing " + target->name(), target.get(), warnings);
    const std::unique_ptr<Input> input = target->trace_requests(arguments.query, progress.context());
    work(requests_in(target->runtime(), *input));
    return {input->lasting_file()};
  }
  std::error_code ignored;
  if (arguments.names.size() == 1 && !std::filesystem::is_directory(arguments.names.front(), ignored)) {
    const CaptureProgress progress("Reading " + first.source, nullptr, warnings);
    InputFile input({first.source, first.save}, progress.context());
    work(requests_in(input.runtime_of_trace(), input));
    return {input.lasting_file()};
  }
  std::vector<std::string> files;
  files.reserve(service.sources.size());
  for (const SourceOptions& source : service.sources) files.push_back(source.source);
  const CaptureProgress progress("Reading " + counted(files.size(), "file"), nullptr, warnings);
  work(requests_in(std::move(files), progress.context()));
  return {};
}

std::string format_request(const LatencyArguments& arguments, const Service& service, Warnings& warnings) {
  const WantedRequest wanted = parse_request(arguments);
  StackTable stacks(arguments.app_prefixes);
  RequestAnswer answer;
  read_requests(arguments, service, warnings, [&](const RequestSource& source) {
    answer = explain_request(source, arguments.query, wanted, stacks).value();
  });
  if (arguments.json) return request_json(answer.detail, stacks, *answer.runtime, warnings);
  return (service.name.empty() ? "" : printable(service.name) + ": ") +
         waterfall(answer.detail, stacks, *answer.runtime, arguments.all, output_style());
}

std::string format_endpoints(const LatencyArguments& arguments, const Service& service, Warnings& warnings) {
  StackTable stacks(arguments.app_prefixes);
  LatencyAnswer answer;
  const Replay replay = read_requests(arguments, service, warnings, [&](const RequestSource& source) {
    answer = explain_latency(source, arguments.query, stacks, warnings).value();
  });
  const auto& [found, report] = answer;
  Provenance source{service.name.empty() ? found.name : service.name,
                    replay.file,
                    found.extent,
                    replay.flags + request_flags(arguments.query) + range_flags(arguments.query) +
                        app_flags(arguments.app_prefixes),
                    &found.runtime->traits(),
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

// An id belongs to one file, so there is no need to warn that the other services lack it.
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
  if (const auto& share = arguments.common.max_overhead; share && (*share <= 0 || *share > 1))
    throw UsageError("--max-overhead cannot be " + percent(*share),
                     "Give a percentage above 0 and up to 100, such as 10%.");
  check_order(arguments.query.since, arguments.query.until);
  arguments.common.cache_series = "capture";

  const std::vector<SourceOptions> sources = without_saved_downstream(arguments.sources(kTraces));
  const bool has_id = !arguments.request.empty() && parse_request(arguments).id;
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
  std::vector<Option> options = source_options(*arguments, "SOURCE",
                                               "A process's id or name, a Go service's HOST:PORT or URL, "
                                               "trace files or a folder of them, or - for standard input");
  options.insert(
      options.end(),
      {{"--endpoint", "NAME", "Only this endpoint, with every cause and its stacks",
        [arguments](const std::string& name) { arguments->query.endpoint = name; }},
       text_option("--request", "ID|slowest",
                   "Draw one request's critical path. For .NET, also a W3C trace id or a /PATH",
                   arguments->request),
       moment_option("--since", "Only requests that end after this offset or time", arguments->query.since),
       moment_option("--until", "Only requests that begin before this offset or time",
                     arguments->query.until),
       switch_option("--all", "Explain every endpoint; with --request, show every step", arguments->all),
       downstream_option(*arguments),
       app_option(arguments->app_prefixes),
       json_option(arguments->json)});
  std::ranges::move(request_options(arguments->query), std::back_inserter(options));
  add_live_options(options, arguments->common);
  std::ranges::move(host_options(arguments->common.host, arguments->query), std::back_inserter(options));
  options.push_back(switch_option("--no-cpu-profile", "Go: leave the service's CPU profiler off",
                                  arguments->common.without_cpu_profiler));
  options.push_back(percent_option(
      "--max-overhead", "The throughput that a .NET service may lose, averaged over --duration (default 10%)",
      arguments->common.max_overhead));
  return {"latency", "Say which code makes each endpoint's slow requests slow", kLatencyExamples,
          std::move(options), [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
