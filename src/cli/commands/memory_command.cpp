#include <memory>

#include "cli/command.h"
#include "cli/commands/each_service.h"
#include "cli/options/memory_options.h"
#include "cli/options/options.h"
#include "cli/terminal/capture_progress.h"
#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"

namespace longpole {
namespace {

constexpr const char* kMemoryExamples = R"(Examples:
  longpole memory 4242                           watch a process for 10 s, and say where its memory goes
  longpole memory 4242 --holders                 .NET: what keeps the heap; this pauses the service
  longpole memory 4242 --leaks --duration 2m     who allocates the objects that stay
  longpole memory 4242 --save app.nettrace       keep the recording
  longpole memory early.gcdump late.gcdump       which holders grew
  longpole memory goroutines.txt                 where the goroutines in a dump wait
  longpole memory localhost:6060 --leaks         a Go service: what it allocates, holds and gains
  longpole memory heap-0300.pprof heap-0400.pprof --leaks
  longpole memory gc.log* --since 2026-01-31T03:10:00Z --until 2026-01-31T03:14:00Z)";

struct RankingArguments : MemoryArguments {
  TimeWindow window;
  std::optional<Nanos> max_wait;
  std::optional<Nanos> max_pause;
};

MemoryAnswer read(const std::vector<SourceOptions>& sources, const RankingArguments& arguments,
                  StackTable& stacks, Warnings& warnings) {
  if (const std::unique_ptr<Target> target = parse_target(sources.front())) {
    const CaptureProgress progress(
        uses_heap_profile(*target, arguments.query) ? "Waiting for collections" : "Tracing", target.get(),
        warnings);
    return explain_memory(*target, arguments.query, arguments.window, stacks, nullptr, progress.context());
  }
  std::vector<Input::File> files;
  files.reserve(sources.size());
  for (const SourceOptions& source : sources) files.push_back({source.source, source.save});
  const CaptureProgress progress("Reading", nullptr, warnings);
  return explain_memory(files, arguments.query, arguments.window, stacks, progress.context());
}

int run(RankingArguments& arguments, Warnings& warnings) {
  arguments.query.max_wait = arguments.max_wait.value_or(arguments.query.max_wait);
  if (arguments.max_pause && !arguments.query.holders)
    throw UsageError("--max-pause is a limit for --holders", "Add --holders.");
  arguments.query.max_pause = arguments.max_pause.value_or(arguments.query.max_pause);
  check_order(arguments.window.since, arguments.window.until);
  if (arguments.query.leaks && arguments.query.allocations == Allocations::off) {
    throw UsageError("--leaks follows sampled objects, which --allocations off rules out",
                     "Drop one of the two.");
  }
  const std::vector<SourceOptions> sources = arguments.sources(kRecordingsAndGraphs);
  const auto answer_for = [&](const Service& service, Warnings& own) {
    StackTable stacks(arguments.app_prefixes);
    MemoryAnswer answer = read(service.sources, arguments, stacks, own);
    if (!service.name.empty()) answer.origin.name = service.name;
    return format_memory(answer, arguments,
                         sources.size() > 1 ? arguments.names : std::vector{answer.origin.file}, stacks,
                         false, own);
  };
  print_each_service(sources, arguments.json, warnings, answer_for);
  return 0;
}

}  // namespace

Command memory_command() {
  const auto arguments = std::make_shared<RankingArguments>();
  std::vector<Option> options = memory_options(*arguments, "SOURCE",
                                               "A process's id or name, or a Go service's HOST:PORT; or "
                                               "recordings, a folder of them, or - for standard input");
  options.insert(
      options.begin() + 1,
      {switch_option("--leaks", "Find the code whose objects stay in memory; this costs the service more",
                     arguments->query.leaks),
       switch_option(
           "--holders",
           ".NET: take a heap graph at the end, to see what keeps the memory; this pauses the service",
           arguments->query.holders),
       duration_option("--max-pause", "Refuse a heap graph that would pause it for longer (default 2s)",
                       arguments->max_pause),
       moment_option("--since", "From this offset (2.5s) or RFC 3339 time", arguments->window.since),
       moment_option("--until", "Up to this offset or time", arguments->window.until),
       duration_option("--max-wait", "Go: how much longer to wait for collections (default 2m)",
                       arguments->max_wait),
       switch_option("--force-gc", "Go: force a collection at the start and the end, instead of waiting",
                     arguments->query.force_gc)});
  return {"memory", "Say where the memory is, whether it grows, and which code is behind that",
          kMemoryExamples, std::move(options),
          [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
