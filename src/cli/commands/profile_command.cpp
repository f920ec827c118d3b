#include <memory>
#include <utility>

#include "cli/options/options.h"
#include "cli/options/profile_options.h"
#include "cli/options/source_arguments.h"
#include "cli/terminal/console.h"
#include "output/profile_output.h"

namespace longpole {
namespace {

constexpr const char* kProfileExamples = R"(Examples:
  longpole profile localhost:6060                      a Go service's CPU, for 10 s
  longpole profile localhost:6060 --type heap          what its heap holds
  longpole profile 4242 --type wall --tree             a .NET process's threads, on and off CPU
  longpole profile heap.pprof --type alloc_space --lines
  longpole profile app.trace --type sync --focus 'main\.'
  longpole profile app.trace --type wall --endpoint 'GET /cart'

A profile says what uses CPU and memory. For why requests are slow, use longpole latency.)";

struct ProfileCommandArguments {
  SourceArguments source;
  ProfileArguments profile;
  std::optional<std::size_t> top;
  bool by_cum = false;
  bool by_line = false;
  bool as_tree = false;
  bool json = false;
};

int run_profile(const ProfileCommandArguments& arguments, Warnings& warnings) {
  ProfileQuery query = arguments.profile.query;
  query.may_be_empty = true;
  const Recordings recordings = open_recordings(arguments.source.sources(), query.live_type(), warnings);
  StackTable stacks(arguments.profile.app_prefixes);
  ProfileAnswer answer = make_profile(recordings, query, stacks, warnings);

  ProfileView view{.source = recordings.name(),
                   .endpoint = query.requests.endpoint,
                   .requests = answer.requests,
                   .types = std::move(answer.types),
                   .if_empty = std::move(answer.if_empty),
                   .top = arguments.top,
                   .order = arguments.by_cum ? EntryOrder::cum : EntryOrder::flat,
                   .granularity = arguments.by_line ? Granularity::lines : Granularity::functions,
                   .as_tree = arguments.as_tree};
  if (arguments.profile.is_filtered()) view.unfiltered_total = answer.profile.total();
  filter_profile(arguments.profile, stacks, answer.profile);
  print(arguments.json ? profile_json(answer.profile, stacks, view, warnings)
                       : profile_text(answer.profile, stacks, view, output_style()));
  return 0;
}

}  // namespace

Command profile_command() {
  const auto arguments = std::make_shared<ProfileCommandArguments>();
  std::vector<Option> options = source_options(
      arguments->source, "SOURCE",
      "pprof profiles or traces, a folder of them, - for standard input, or a running service");
  add_profile_options(options, arguments->profile);
  options.insert(
      options.end(),
      {count_option("--top", "How many rows (default 20; in JSON, all)", arguments->top),
       switch_option("--cum", "Sort by a function's total with its callees", arguments->by_cum),
       switch_option("--lines", "A row for each line of source", arguments->by_line),
       switch_option("--tree", "Show the call tree", arguments->as_tree), json_option(arguments->json)});
  add_live_options(options, arguments->source.common);
  return {"profile", "Rank the code that uses CPU or memory, or that blocks", kProfileExamples,
          std::move(options), [arguments](Warnings& warnings) { return run_profile(*arguments, warnings); }};
}

}  // namespace longpole
