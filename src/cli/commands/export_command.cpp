#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/text.h"
#include "cli/options/options.h"
#include "cli/options/profile_options.h"
#include "cli/terminal/output_file.h"
#include "io/compression.h"
#include "model/profile_type.h"
#include "output/export/chrome_export.h"
#include "output/export/profile_export.h"
#include "output/export/sqlite_export.h"
#include "queries/report/timeline_query.h"
#include "recording/profiles/pprof_input.h"

namespace longpole {
namespace {

constexpr const char* kExportExamples = R"(Examples:
  longpole export app.trace --format chrome -o app.json       a timeline, for ui.perfetto.dev
  longpole export app.trace --format sqlite -o app.db         requests, paths and collections
  longpole export app.trace --format pprof --type critical-path --endpoint 'GET /cart' -o cart.pprof
  longpole export app.nettrace --format speedscope --type wall -o app.speedscope.json
  longpole export gc.log --format folded --type gc-triggers)";

enum class ExportFormat : std::uint8_t { pprof, folded, speedscope, chrome, sqlite };

struct ExportArguments {
  SourceArguments source;
  ProfileArguments profile;
  std::string format;
  bool with_all_paths = false;
};

ExportFormat parse_format(const std::string& text) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"pprof", "folded", "speedscope", "chrome", "sqlite"});
  const auto found = std::ranges::find(kNames, text);
  if (found != kNames.end()) return id_at<ExportFormat>(found - kNames.begin());
  throw UsageError(text.empty() ? "no --format was given" : "--format cannot be " + shell_word(text),
                   "Give --format pprof, folded, speedscope, chrome or sqlite.");
}

// Folded stacks and speedscope have no negative values, which the difference of two heap profiles has.
void warn_of_negative_rows(const Profile& profile, Warnings& warnings) {
  const auto count = std::ranges::count_if(profile.rows, [](const auto& row) { return row.value < 0; });
  if (count == 0) return;
  warnings.add(Warning::export_shortened,
               counted(count, "stack") + " with a negative value; --format pprof keeps those");
}

void export_profile(ExportFormat format, const Recordings& recordings, const ExportArguments& arguments,
                    StackTable& stacks, Warnings& warnings, OutputFile& output) {
  Profile profile = make_profile(recordings, arguments.profile.query, stacks, warnings).profile;
  filter_profile(arguments.profile, stacks, profile);
  if (format != ExportFormat::pprof) warn_of_negative_rows(profile, warnings);
  const auto write = [&](Bytes bytes) { output.write(bytes); };
  if (format == ExportFormat::folded) {
    export_folded(profile, stacks, write);
    output.commit("Flame graph tools read it.");
  } else if (format == ExportFormat::speedscope) {
    export_speedscope(profile, stacks, recordings.name(), write);
    output.commit("Open it in speedscope.");
  } else {
    const bool is_unchanged = recordings.format() == Format::pprof && recordings.all().size() == 1 &&
                              arguments.profile.query.type.empty() && !arguments.profile.is_filtered();
    std::string bytes = is_unchanged ? "" : export_pprof(profile, stacks);
    // So that it keeps its other sample types, its labels and its addresses.
    if (is_unchanged) {
      Input again({recordings.all().front().path()});
      bytes = read_pprof_bytes(again);
    }
    output.write(gzipped(as_bytes(bytes)));
    output.commit("Open it with: go tool pprof " + shell_word(arguments.source.outputs.result));
  }
}

int run_export(const ExportArguments& arguments, Warnings& warnings) {
  const ExportFormat format = parse_format(arguments.format);
  const ProfileQuery& query = arguments.profile.query;
  const bool is_profile = format != ExportFormat::chrome && format != ExportFormat::sqlite;
  const std::string_view of_requests = name_of(ProfileType::critical_path);
  if (!is_profile &&
      (arguments.profile.is_filtered() || (!query.type.empty() && query.type != of_requests))) {
    throw UsageError(
        "--type, --focus and --ignore choose a profile, and --format " + arguments.format + " is not one",
        "Leave them out, or use --format pprof, folded or speedscope.");
  }
  if (arguments.with_all_paths && format != ExportFormat::sqlite)
    throw UsageError("--all-paths is only for a database", "Leave it out, or use --format sqlite.");
  const std::vector<SourceOptions> sources = arguments.source.sources();
  OutputFile output(arguments.source.outputs.result,
                    format == ExportFormat::pprof || format == ExportFormat::sqlite);
  const Recordings recordings =
      open_recordings(sources, is_profile ? query.live_type() : of_requests, warnings);
  StackTable stacks(arguments.profile.app_prefixes);
  const auto write = [&](Bytes bytes) { output.write(bytes); };

  if (is_profile) {
    export_profile(format, recordings, arguments, stacks, warnings, output);
  } else if (format == ExportFormat::chrome) {
    const std::vector<SelectedTimeline> timelines =
        select_timelines(recordings, query.requests, stacks, warnings);
    export_chrome(timelines, stacks, warnings, write);
    output.commit("Open it in ui.perfetto.dev.");
  } else {
    SqliteExport database(stacks, arguments.with_all_paths);
    const auto add = [&](const auto&... record) { database.add(record...); };
    read_records(recordings, query.requests, arguments.with_all_paths, {add, add}, stacks, warnings);
    database.finish(write);
    output.commit("Open it with: sqlite3 " + shell_word(arguments.source.outputs.result) + " .schema");
  }
  return 0;
}

}  // namespace

Command export_command() {
  const auto arguments = std::make_shared<ExportArguments>();
  std::vector<Option> options = source_options(arguments->source, "SOURCE",
                                               "Traces, profiles or watch logs, a folder of them, - for "
                                               "standard input, or a running service");
  options.push_back(
      text_option("--format", "FORMAT", "pprof, folded, speedscope, chrome or sqlite", arguments->format));
  options.push_back(text_option("-o,--output", "FILE", "Where to write (default: standard output)",
                                arguments->source.outputs.result));
  options.push_back(switch_option("--all-paths",
                                  "sqlite: every step of every path, however large that makes it",
                                  arguments->with_all_paths));
  add_profile_options(options, arguments->profile);
  add_live_options(options, arguments->source.common);
  return {"export", "Write a profile, a timeline or a database for another tool", kExportExamples,
          std::move(options), [arguments](Warnings& warnings) { return run_export(*arguments, warnings); }};
}

}  // namespace longpole
