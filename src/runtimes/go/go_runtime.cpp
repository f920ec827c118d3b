#include "runtimes/go/go_runtime.h"

#include <fmt/format.h>

#include "base/text.h"
#include "runtimes/go/events/activity_pass.h"
#include "runtimes/go/events/event_lister.h"
#include "runtimes/go/events/summarizer.h"
#include "runtimes/go/events/trace_summary.h"
#include "runtimes/go/live/process_version.h"
#include "runtimes/go/live/target.h"
#include "runtimes/go/memory/collection_finder.h"
#include "runtimes/go/memory/goroutine_dump.h"
#include "runtimes/go/requests/request_tracer.h"
#include "runtimes/go/symbols/code_owner.h"
#include "runtimes/go/trace_input.h"
#include "runtimes/go/traits.h"
#include "runtimes/go/wire/file_type.h"

namespace longpole::go {
namespace {

class GoRuntime final : public Runtime {
 public:
  GoRuntime() : Runtime(kTraits) {}

  [[nodiscard]] std::optional<FileType> recognize(Bytes start) const override {
    return go_trace::recognize(start);
  }

  Reading read(Input& input, const Sinks& sinks) const override {
    Reading reading;
    std::vector<std::unique_ptr<TracePass>> passes;
    if (const auto& to = sinks.requests) {
      TracerOptions options = tracer_options(sinks.request_options);
      options.is_prompt = sinks.on_generation != nullptr;
      if (!sinks.request_options.ignores_host) options.host = input.host();
      passes.push_back(
          trace_requests(std::move(options), to->stacks, to->sink, reading.catalog, to->warnings));
    }
    if (const auto& to = sinks.memory)
      passes.push_back(find_collections(to->stacks, to->sink, input.opened_at(), to->warnings));
    if (const auto& to = sinks.activity) passes.push_back(trace_activity(to->stacks, to->sink, to->warnings));
    Sequencer sequencer(std::move(passes), sinks.on_generation);
    reading.extent = feed_trace(input, sequencer);
    if (sinks.memory) sinks.memory->sink.on_process(input.process());
    reading.memory_origin = {.name = input.name(), .file = input.file()};
    reading.activity_time = reading.extent.duration;
    return reading;
  }

  TraceInfo summarize(Input& input) const override {
    TraceCounts counts;
    Sequencer sequencer(go::summarize(counts, input.warnings()));
    return describe_trace(feed_trace(input, sequencer), counts);
  }

  void list_events(Input& input, const EventFilter& filter, StackTable& stacks,
                   const std::function<void(const ListedEvent&)>& on_event) const override {
    Sequencer sequencer(go::list_events(filter, stacks, on_event, input.warnings()));
    try {
      feed_trace(input, sequencer);
    } catch (const ListingOver&) {
      return;
    }
  }

  [[nodiscard]] NoAnswer explain_no_requests(const std::string& name, Nanos duration,
                                             const RequestCatalog& catalog,
                                             const RequestOptions& options) const override {
    std::string wanted = "trace task, net/http request or unary gRPC call";
    std::string next_step =
        "Capture while the service has traffic. If it serves in another way, name the function that handles "
        "one "
        "request with --handler REGEX, or open one runtime/trace task for each.";
    if (options.handler) {
      wanted = "run of a function that matches " + shell_word(options.handler->text());
      next_step =
          "Match the function that handles one job, not the loop around it, by a name such as "
          "main.(*Worker).handle; longpole events shows the stacks. A function that never blocks needs CPU "
          "samples.";
    } else if (options.mode != RequestMode::automatic) {
      wanted = options.mode == RequestMode::tasks ? "trace task" : "net/http request or unary gRPC call";
      next_step = "Leave out --requests to look for both tasks and the server's requests.";
    }
    std::string cause = fmt::format("no requests: {} holds no complete {} in its {}", name, wanted,
                                    format_duration(duration));
    if (!catalog.unknown_server.empty() && !options.handler)
      cause += fmt::format("; it has a server that longpole does not know, in {}", catalog.unknown_server);
    if (catalog.partial_requests > 0) {
      cause += fmt::format("; {} began or ended outside it", with_commas(catalog.partial_requests));
      next_step += " A request longer than the trace needs a longer --duration.";
    }
    return {cause, next_step};
  }

  [[nodiscard]] Owner guess_owner(std::string_view function, std::string_view file) const override {
    return go::guess_owner(function, file);
  }

  [[nodiscard]] ProfiledRuntime describe_profile(const pprof::Profile& profile) const override {
    std::string_view standard_folder;
    for (const auto& [name, file] : profile.functions) {
      standard_folder = standard_folder_in(profile.strings[name], profile.strings[file]);
      if (!standard_folder.empty()) break;
    }
    return {kTraits, [standard_folder](std::string_view function, std::string_view file) {
              return go::guess_owner(function, file, standard_folder);
            }};
  }

  [[nodiscard]] std::optional<GoroutineDump> goroutines_in(const pprof::Profile& profile) const override {
    return read_goroutine_dump(profile);
  }

  [[nodiscard]] std::unique_ptr<Target> target_at_address(const SourceOptions& source) const override {
    return parse_service(source);
  }

  [[nodiscard]] std::unique_ptr<Target> target_of_process(std::optional<ProcessId> pid,
                                                          const SourceOptions& source) const override {
    return local_service(pid, source);
  }

  [[nodiscard]] std::optional<std::string> version_of(const Process& process) const override {
    return process_version(process);
  }
};

}  // namespace

const Runtime& runtime() {
  static const GoRuntime instance;
  return instance;
}

}  // namespace longpole::go
