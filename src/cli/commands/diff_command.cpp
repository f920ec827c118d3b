#include <memory>
#include <utility>

#include "cli/options/options.h"
#include "cli/options/profile_options.h"
#include "cli/options/source_arguments.h"
#include "cli/terminal/console.h"
#include "model/profile_type.h"
#include "output/diff_output.h"
#include "queries/profile/diff_query.h"

namespace longpole {
namespace {

constexpr int kOverLimit = 3;
constexpr const char* kDiffExamples = R"(Examples:
  longpole diff old.trace new.trace                    which endpoints got slower, and why
  longpole diff old.trace new.trace --type cpu         which functions use more CPU per request
  longpole diff old.pprof new.pprof --type alloc_space
  longpole diff baseline.trace localhost:6060 --fail-over 20%

Exit code 3 means that something grew by more than --fail-over.)";

struct DiffArguments {
  std::string before;
  std::string after;
  SourceOptions common;
  ProfileArguments profile;
  std::optional<double> limit;
  bool json = false;
};

int run_diff(const DiffArguments& arguments, Warnings& warnings) {
  if (arguments.before == "-" && arguments.after == "-")
    throw UsageError("BEFORE and AFTER cannot both be standard input", "Give a file for one of them.");
  const DiffQuery query{arguments.profile.query, arguments.profile.filter, arguments.limit};
  const auto open = [&](const std::string& name, std::string_view type) {
    return open_recordings(SourceArguments{.names = {name}, .common = arguments.common}.sources(), type,
                           warnings);
  };
  std::string_view type =
      query.wants_profiles() ? query.profile.live_type() : name_of(ProfileType::critical_path);
  const Recordings before = open(arguments.before, type);
  // A live AFTER must give what BEFORE is.
  if (before.traits().has_own_profiler) type = name_of(ProfileType::critical_path);
  if (before.format() == Format::pprof) type = query.profile.type;
  const Recordings after = open(arguments.after, type);

  StackTable stacks(arguments.profile.app_prefixes);
  const Changes changes = compare_sources(before, after, query, stacks, warnings);
  print(arguments.json ? diff_json(changes, stacks, warnings) : diff_text(changes, stacks, output_style()));
  return changes.is_over_limit() ? kOverLimit : 0;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  std::vector<Option> options{
      text_option("BEFORE", "BEFORE",
                  "A trace, a profile, a watch log, a folder of them, or a running service",
                  arguments->before),
      text_option("AFTER", "AFTER", "Another of the same kind", arguments->after),
      percent_option("--fail-over",
                     "Exit with 3 if a p99 or a profile's total clearly grew by more than this",
                     arguments->limit)};
  add_profile_options(options, arguments->profile);
  options.push_back(json_option(arguments->json));
  add_live_options(options, arguments->common);
  std::erase_if(options, [](const Option& option) { return option.name == "--save"; });
  return {"diff", "Say what got slower, or uses more, between two recordings", kDiffExamples,
          std::move(options), [arguments](Warnings& warnings) { return run_diff(*arguments, warnings); }};
}

}  // namespace longpole
