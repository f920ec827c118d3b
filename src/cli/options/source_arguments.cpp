#include "cli/options/source_arguments.h"

#include <algorithm>
#include <utility>

#include "cli/terminal/console.h"
#include "cli/terminal/interruption.h"
#include "queries/sources/live_recording.h"

namespace longpole {

std::vector<SourceOptions> SourceArguments::sources(std::span<const Format> wanted) const {
  if (names.empty() && !common.pid) {
    throw UsageError("no SOURCE was given",
                     "Give a file, a Go service's HOST:PORT or a .NET process id; `longpole ps` lists both.");
  }
  std::vector<SourceOptions> sources;
  if (common.pid) sources.push_back(common);
  for (std::string& name : expand_folders(names, wanted))
    sources.emplace_back(common).source = std::move(name);
  if (sources.size() > 1 && (!common.save.empty() || std::ranges::any_of(sources, is_live))) {
    throw UsageError("a running service, or a source to be saved, cannot be pooled with others",
                     "Give one source.");
  }
  guard_outputs(outputs, sources);
  return sources;
}

std::vector<Option> source_options(SourceArguments& arguments, std::string name, std::string help) {
  const auto add = [&arguments](const std::string& source) {
    if (source.empty()) throw UsageError("a source is empty", "Check the variable that it came from.");
    arguments.names.push_back(source);
  };
  return {{name, name, std::move(help), add, true},
          {"--pid", "PID", "A .NET process, even if a file has that name",
           [&arguments](const std::string& text) { arguments.common.pid = parse_process_id(text); }}};
}

Recordings open_recordings(std::span<const SourceOptions> sources, std::string_view type,
                           Warnings& warnings) {
  const SourceOptions& first = sources.front();
  const std::optional<GoEndpoint> endpoint = go_endpoint_of(first);
  const std::optional<ProcessId> pid = process_id_of(first);
  const Interruption interruption(is_live(first));
  std::string activity = "Reading " + first.source;
  if (endpoint) activity = "Recording " + endpoint->base.authority();
  if (pid) activity = "Recording process " + fmt::to_string(*pid);
  const Nanos expected = (endpoint ? endpoint->duration : first.duration).value_or(kDefaultDuration);
  ProgressLine progress(activity, is_live(first) ? expected : 0);
  return {sources, type, {Interruption::stop(), warnings, [&](std::uint64_t bytes) {
                            progress.set_bytes(bytes);
                          }}};
}

}  // namespace longpole
