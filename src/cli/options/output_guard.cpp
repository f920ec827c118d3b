#include "cli/options/output_guard.h"

#include <fmt/format.h>

#include <filesystem>
#include <vector>

#include "base/text.h"
#include "io/file_identity.h"
#include "io/rotating_log.h"
#include "queries/sources/input_file.h"
#include "recording/host_file.h"
#include "recording/snapshot_notes.h"

namespace longpole {
namespace {

constexpr const char* kStandardOutput = "standard output";

struct GuardedOutput {
  std::string name;  // For messages.
  std::string path;
};

std::vector<std::string> log_files(const OutputPaths& paths) {
  std::vector<std::string> files;
  if (paths.log.empty()) return files;
  for (std::uint64_t age = 0; age <= paths.older_logs; ++age) files.push_back(rotated_name(paths.log, age));
  return files;
}

std::vector<GuardedOutput> all_outputs(const OutputPaths& paths, const std::string& save) {
  std::vector<GuardedOutput> outputs;
  if (!save.empty()) outputs.push_back({"--save", save});
  if (!save.empty()) outputs.push_back({"--save's file of host evidence", host_path(save)});
  for (const std::string& file : log_files(paths))
    outputs.push_back({file == paths.log ? "--log" : "an older file of --log", file});
  const bool has_result_file = !paths.result.empty() && paths.result != "-";
  outputs.push_back(has_result_file ? GuardedOutput{"-o", paths.result}
                                    : GuardedOutput{kStandardOutput, "/dev/stdout"});
  return outputs;
}

void refuse_if_read(const GuardedOutput& output, const std::string& input) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(input, ignored) || !is_same_file(output.path, input)) return;
  const bool is_standard = output.name == kStandardOutput;
  throw UsageError(
      fmt::format("{} {} {}, which is being read", output.name, is_standard ? "goes to" : "names",
                  shell_word(is_standard ? input : output.path)),
      "Give another name.");
}

void refuse_inputs(const GuardedOutput& output, std::span<const SourceOptions> sources) {
  const HttpSettings& http = sources.front().http;
  for (const std::string& file : {http.ca_file, http.cert_file, http.key_file}) refuse_if_read(output, file);
  for (const std::string& file : http.header_files) refuse_if_read(output, file);
  for (const SourceOptions& each : sources) {
    refuse_if_read(output, each.source == "-" ? "/dev/stdin" : each.source);
    refuse_if_read(output, host_path(each.source));
    const std::string summary = summary_path(each.source);
    if (is_same_file(output.path, summary) && note_beside(each.source)) refuse_if_read(output, summary);
  }
}

void refuse_if_shared(const GuardedOutput& output, const GuardedOutput& other) {
  if (!is_same_file(output.path, other.path)) return;
  throw UsageError(
      fmt::format("{} and {} name the same file, {}", output.name, other.name, shell_word(output.path)),
      "Give each a name of its own.");
}

// A log is added to, and its older files are replaced, so they must be logs already.
void refuse_unless_log(const std::string& file, bool is_appended_to) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored) || own_descriptor_named(file)) return;
  const InputFile input({file});
  const bool is_log = input.format() == Format::watch_log || input.format() == Format::empty;
  if (is_log && (!is_appended_to || input.compression().empty())) return;
  throw UsageError(fmt::format("--log would spoil {}, which is {}", shell_word(file),
                               is_log ? "compressed" : "not a watch log"),
                   "Give another name, or move that file away.");
}

}  // namespace

void guard_outputs(const OutputPaths& paths, std::span<const SourceOptions> sources, bool has_downstream) {
  const std::string& save = sources.front().save;
  std::vector<GuardedOutput> outputs = all_outputs(paths, save);
  if (has_downstream && !save.empty()) {
    for (const std::string& file : downstream_files_of(save))
      outputs.push_back({"--save's file of a downstream service", file});
  }
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    refuse_inputs(*output, sources);
    if (output->name.starts_with("--")) {
      for (const GuardedOutput& other : outputs) {
        if (&other != &*output) refuse_if_shared(*output, other);
      }
    }
    if (!own_descriptor_named(output->path)) refuse_if_shared(*output, {"standard error", "/dev/stderr"});
  }
  for (const std::string& file : log_files(paths)) refuse_unless_log(file, file == paths.log);
}

}  // namespace longpole
