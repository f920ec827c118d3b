#include <memory>

#include "cli/command.h"
#include "cli/options/options.h"
#include "cli/terminal/capture_progress.h"
#include "output/listings/pprof_info.h"
#include "output/listings/trace_info.h"
#include "output/listings/watch_log_info.h"
#include "queries/memory/watch_log_reading.h"
#include "queries/sources/input_file.h"
#include "recording/profiles/pprof_input.h"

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

std::string describe_trace(InputFile& input, const InfoArguments& arguments) {
  const TraceInfo info = input.runtime_of_trace().summarize(input);
  return arguments.json ? trace_info_json(info, input.warnings())
                        : trace_info_text(info, input.name(), output_style());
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

std::string describe_file(const InfoArguments& arguments, Warnings& warnings) {
  const CaptureProgress progress("Reading " + arguments.source.source, nullptr, warnings);
  InputFile input({arguments.source.source}, progress.context());
  if (input.format() == Format::pprof) return describe_pprof(input, arguments);
  if (input.format() == Format::watch_log) return describe_watch_log(input, arguments);
  return describe_trace(input, arguments);
}

int run(const InfoArguments& arguments, Warnings& warnings) {
  print(describe_file(arguments, warnings));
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
