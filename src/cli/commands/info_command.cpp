#include <memory>

#include "cli/command.h"
#include "cli/commands/reading.h"
#include "cli/options/options.h"
#include "output/listings/go_trace_info.h"
#include "output/listings/nettrace_info.h"
#include "output/listings/pprof_info.h"
#include "output/listings/watch_log_info.h"
#include "queries/sources/go_trace_capture.h"
#include "queries/sources/nettrace_capture.h"
#include "queries/sources/pprof_capture.h"
#include "queries/sources/watch_log_capture.h"
#include "runtimes/go/events/summarizer.h"

namespace longpole {
namespace {

constexpr const char* kInfoExamples = R"(Examples:
  longpole info app.trace
  longpole info app.nettrace
  longpole info gc.log
  longpole info app.trace.gz --json)";

struct InfoArguments {
  SourceOptions source;
  bool json = false;
};

std::string describe_go_trace(Input& input, const InfoArguments& arguments) {
  TraceInfo info;
  const TraceExtent extent = read_go_trace(input, *go::summarize(info, input.warnings()));
  info.extent = extent;
  return arguments.json ? go_trace_info_json(info, input.warnings())
                        : go_trace_info_text(info, input.name(), output_style());
}

std::string describe_nettrace(Input& input, const InfoArguments& arguments) {
  const NettraceInfo info = summarize_nettrace(input);
  return arguments.json ? nettrace_info_json(info, input.warnings())
                        : nettrace_info_text(info, input.name(), output_style());
}

std::string describe_pprof(Input& input, const InfoArguments& arguments) {
  const pprof::Profile profile = read_pprof(input);
  return arguments.json ? pprof_info_json(profile, input.compression(), input.warnings())
                        : pprof_info_text(profile, input.name(), output_style());
}

std::string describe_watch_log(Input& input, const InfoArguments& arguments) {
  const WatchLogInfo info = summarize_watch_log(input);
  return arguments.json ? watch_log_info_json(info, input.warnings())
                        : watch_log_info_text(info, input.name(), output_style());
}

int run(const InfoArguments& arguments, Warnings& warnings) {
  print(read_source(arguments.source, warnings, [&](Input& input) {
    if (input.format() == Format::pprof) return describe_pprof(input, arguments);
    if (input.format() == Format::watch_log) return describe_watch_log(input, arguments);
    return (input.format() == Format::nettrace ? describe_nettrace : describe_go_trace)(input, arguments);
  }));
  return 0;
}

}  // namespace

Command info_command() {
  const auto arguments = std::make_shared<InfoArguments>();
  return {"info",
          "Say what a file is, and count what it holds",
          kInfoExamples,
          {file_argument(arguments->source), json_option(arguments->json)},
          [arguments](Warnings& warnings) { return run(*arguments, warnings); }};
}

}  // namespace longpole
