#include "cli/options/source_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "cli/terminal/capture_progress.h"
#include "io/file_identity.h"

namespace longpole {

namespace {

// A folder stands for the recordings in it, and only failing those for the service whose socket it has.
std::vector<std::string> files_or_socket_folder(const std::vector<std::string>& names,
                                                std::span<const Format> wanted) {
  try {
    return expand_folders(names, wanted);
  } catch (const Error&) {
    if (names.size() != 1 || !parse_target({names.front()})) throw;
    return names;
  }
}

}  // namespace

std::vector<SourceOptions> SourceArguments::sources(std::span<const Format> wanted) const {
  if (names.empty() && !pid) {
    throw UsageError(
        "no SOURCE was given",
        "Give a file, a process's id or name, or a Go service's HOST:PORT; `longpole ps` lists them.");
  }
  std::vector<SourceOptions> sources;
  if (pid) {
    sources.push_back(common);
    sources.back().source = fmt::to_string(*pid);
    sources.back().may_be_file = false;
  }
  for (std::string& name : files_or_socket_folder(names, wanted))
    sources.emplace_back(common).source = std::move(name);
  const auto is_live = [](const SourceOptions& source) { return parse_target(source) != nullptr; };
  if (sources.size() > 1 && (!common.save.empty() || std::ranges::any_of(sources, is_live))) {
    throw UsageError("a running service, or a source to be saved, cannot be pooled with others",
                     "Give one source.");
  }
  if (common.host.pid && !is_live(sources.front()))
    throw UsageError("--host-pid is for a running service, and a file brings its own evidence",
                     "Leave it out.");
  guard_outputs(outputs, sources);
  return sources;
}

std::vector<Option> source_options(SourceArguments& arguments, std::string name, std::string help) {
  const auto add = [&arguments](const std::string& source) {
    if (source.empty()) throw UsageError("a source is empty", "Check the variable that it came from.");
    arguments.names.push_back(source);
  };
  return {{name, name, std::move(help), add, true},
          {"--pid", "PID", "A process, even if a file has that name",
           [&arguments](const std::string& text) { arguments.pid = parse_process_id(text); }}};
}

Option downstream_option(SourceArguments& arguments) {
  return {"--downstream", "SOURCE", "Follow calls into this service, trace or folder (repeatable)",
          [&arguments](const std::string& source) {
            if (source.empty())
              throw UsageError("--downstream is empty", "Check the variable that it came from.");
            arguments.downstream.push_back(source);
          }};
}

std::vector<DownstreamSource> downstream_of(const SourceArguments& arguments,
                                            std::span<const SourceOptions> sources, Warnings& warnings) {
  std::vector<DownstreamSource> downstream = find_downstream(arguments.downstream, sources, warnings);
  std::vector<SourceOptions> all(sources.begin(), sources.end());
  for (const DownstreamSource& each : downstream)
    all.insert(all.end(), each.sources.begin(), each.sources.end());
  if (!downstream.empty()) guard_outputs(arguments.outputs, all, true);
  return downstream;
}

std::string downstream_flags(const SourceArguments& arguments) {
  std::string flags;
  for (const std::string& source : arguments.downstream) {
    std::error_code ignored;
    if (can_be_read_later(source) || std::filesystem::is_directory(source, ignored))
      flags += " --downstream " + shell_word(source);
  }
  return flags;
}

Recordings open_recordings(std::span<const SourceOptions> sources, std::string_view type,
                           Warnings& warnings) {
  const std::unique_ptr<Target> target = parse_target(sources.front());
  const CaptureProgress progress(target ? "Recording " + target->name() : "Reading " + sources.front().source,
                                 target.get(), warnings);
  return {sources, type, progress.context()};
}

}  // namespace longpole
