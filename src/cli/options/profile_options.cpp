#include "cli/options/profile_options.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "cli/options/options.h"
#include "cli/options/request_options.h"

namespace longpole {

void add_profile_options(std::vector<Option>& options, ProfileArguments& arguments) {
  options.insert(
      options.end(),
      {text_option(
           "--type", "T",
           "A pprof sample type; of a Go service also cpu, heap, allocs, mutex, block or goroutine; of a "
           "trace cpu, wall, sync, net, syscall, sched, critical-path, alloc_space or gc-triggers",
           arguments.query.type),
       {"--endpoint", "NAME", "Only this endpoint, and only what is on its requests' critical paths",
        [&arguments](const std::string& name) { arguments.query.requests.endpoint = name; }},
       pattern_option("--focus", "Only stacks with a function or file that matches", arguments.filter.focus),
       pattern_option("--ignore", "No stacks with a function or file that matches", arguments.filter.ignore),
       app_option(arguments.app_prefixes)});
  std::ranges::move(request_options(arguments.query.requests), std::back_inserter(options));
}

void filter_profile(const ProfileArguments& arguments, const StackTable& stacks, Profile& profile) {
  if (profile.rows.empty()) return;
  apply_filter(arguments.filter, stacks, profile);
  if (!profile.rows.empty()) return;
  std::string flags;
  if (arguments.filter.focus) flags += " --focus " + shell_word(arguments.filter.focus->text());
  if (arguments.filter.ignore) flags += " --ignore " + shell_word(arguments.filter.ignore->text());
  throw Error("no stack of the " + shell_word(profile.type) + " profile is left after" + flags,
              "These are regular expressions. For the names to match, run longpole profile without them.");
}

}  // namespace longpole
