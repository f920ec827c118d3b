#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <utility>

#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/each_service.h"
#include "cli/options/options.h"
#include "cli/options/request_options.h"
#include "cli/options/source_arguments.h"
#include "cli/terminal/capture_progress.h"
#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "cli/terminal/output_file.h"
#include "model/profile_type.h"
#include "output/page/page.h"
#include "queries/downstream/call_following.h"
#include "queries/report/report_query.h"
#include "recording/snapshot_notes.h"
#include "runtimes/host_watch.h"

namespace longpole {
namespace {

constexpr const char* kReportExamples = R"(Examples:
  longpole report localhost:6060 -o incident.html    trace a Go service for 10 s, and write the page
  longpole report 4242 -o incident.html              the same for an ASP.NET Core service
  longpole report 4242 --memory -o memory.html       the allocations of any .NET process
  longpole report snapshots/ -o night.html           a recorder's snapshots, pooled
  longpole report cpu.pprof -o cpu.html              a profile's flame graph

The page is one file, and needs no server or network.)";

struct ReportArguments {
  SourceArguments source;
  FindingsQuery query;
  bool is_of_memory = false;
};

Findings find_all(const ReportArguments& arguments, std::span<const SourceOptions> sources,
                  Warnings& warnings) {
  const std::unique_ptr<Target> target = parse_target(sources.front());
  if (arguments.is_of_memory && (!target || !target->runtime().traits().has_allocation_samples)) {
    throw UsageError("--memory chooses what to record in a running .NET process",
                     "Leave it out: any other source's page shows all that it holds.");
  }
  if (arguments.is_of_memory && !arguments.source.downstream.empty())
    throw UsageError("--downstream follows requests, and --memory records none", "Give one of them.");
  const ProfileType type = arguments.is_of_memory ? ProfileType::alloc_space : ProfileType::critical_path;
  if (auto of_graphs = target ? std::nullopt : findings_of_heap_graphs(sources, arguments.query))
    return std::move(*of_graphs);
  FindingsQuery query = arguments.query;
  const std::vector<DownstreamSource> downstream = downstream_of(arguments.source, sources, warnings);
  std::optional<JointCapture> joint;
  const auto record = [&] {
    const CaptureProgress progress(
        target ? "Recording " + target->name() : "Reading " + sources.front().source, target.get(), warnings);
    joint = capture_together(
        sources, downstream,
        [&](const CaptureContext& context) { return Recordings(sources, name_of(type), context); },
        progress.context());
  };
  std::optional<MemoryFindings> heap_profile;
  if (target && target->runtime().traits().has_own_profiler) {
    const Interruption interruption(true);
    heap_profile = observe_heap_around(record, *target, arguments.query, {Interruption::stop(), warnings});
  } else if (target) {
    Warnings unheeded;  // The recording gives them too.
    const std::optional<Process> process = process_to_measure(*target, sources.front().host, unheeded);
    const MemoryMonitor monitor(process, target->memory_gauge(process));
    record();
    query.process = monitor.evidence();
  } else {
    record();
  }
  const ProgressLine progress("Reading " + joint.value().own.name(), 0);
  query.graph = match_calls(joint.value().own, joint.value().downstream, {query.requests, query.app_prefixes},
                            warnings);
  Findings findings = gather_findings(joint.value().own, query, warnings);
  if (!joint.value().is_saved_together) findings.downstream_flags = downstream_flags(arguments.source);
  findings.heap_profile = std::move(heap_profile);
  return findings;
}

// With the service that last had a snapshot first.
std::vector<Findings> find_for_each_service(const ReportArguments& arguments,
                                            std::span<const SourceOptions> sources, Warnings& warnings) {
  const std::vector<Service> services = split_by_service(sources);
  std::vector<Findings> all;
  if (services.empty()) {
    all.push_back(find_all(arguments, sources, warnings));
    warnings = {};  // They are in the findings now.
  }
  for_each_service(services, warnings, [&](const Service& service) {
    Warnings own;
    all.push_back(find_all(arguments, service.sources, own));
    all.back().name = service.name;
  });
  std::ranges::stable_sort(all, std::greater{}, [](const Findings& each) {
    return each.snapshots.empty() ? std::string() : each.snapshots.front().time;
  });
  return all;
}

// Those of the answer that the page opens on. It shows the others beside theirs.
void repeat_warnings(const Findings& findings, Warnings& warnings) {
  warnings.add_all(findings.latency ? findings.latency->warnings : findings.warnings);
  if (findings.latency) return;
  if (findings.memory) {
    warnings.add_all(findings.memory->warnings);
  } else if (!findings.profiles.empty()) {
    warnings.add_all(findings.profiles.front().warnings);
  }
}

int run_report(ReportArguments& arguments, Warnings& warnings) {
  for (std::string& name : arguments.source.names) name = snapshot_for(name);
  // The commands on the page name the file.
  arguments.source.common.cache_series = "report";
  const std::string& path = arguments.source.outputs.result;
  const std::vector<SourceOptions> sources =
      without_saved_downstream(arguments.source.sources(kRecordingsAndGraphs));
  if (path.empty())
    throw UsageError("no file was given for the page", "Add -o FILE.html, or -o - for standard output.");
  // Opened first, so that a wrong path does not cost a recording.
  OutputFile output(path, true);

  const std::vector<Findings> findings = find_for_each_service(arguments, sources, warnings);
  const std::string flags = request_flags(arguments.query.requests) + app_flags(arguments.query.app_prefixes);
  repeat_warnings(findings.front(), warnings);
  std::vector<const RuntimeTraits*> runtimes;
  for (const Runtime* runtime : all_runtimes()) runtimes.push_back(&runtime->traits());
  output.write(as_bytes(report_page(findings, flags, runtimes)));
  output.commit("Open it in a browser.");
  return 0;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  std::vector<Option> options = source_options(arguments->source, "SOURCE",
                                               "A Go service's HOST:PORT, or a process's id or name; or "
                                               "traces, snapshots, profiles, heap graphs or watch logs, "
                                               "a folder of them, or - for standard input");
  options.push_back(
      text_option("-o,--output", "FILE", "Where to write the page", arguments->source.outputs.result));
  options.push_back(switch_option("--memory", "Record a .NET process's allocations instead of its requests",
                                  arguments->is_of_memory));
  std::ranges::move(request_options(arguments->query.requests), std::back_inserter(options));
  options.push_back(downstream_option(arguments->source));
  options.push_back(app_option(arguments->query.app_prefixes));
  add_live_options(options, arguments->source.common);
  std::ranges::move(host_options(arguments->source.common.host, arguments->query.requests),
                    std::back_inserter(options));
  return {"report", "Write the answer as one page that can be sent to a colleague", kReportExamples,
          std::move(options), [arguments](Warnings& warnings) { return run_report(*arguments, warnings); }};
}

}  // namespace longpole
