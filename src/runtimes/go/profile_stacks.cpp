#include "runtimes/go/profile_stacks.h"

#include <string>

#include "model/memory.h"
#include "runtimes/go/code_owner.h"

namespace longpole::go {

std::vector<StackId> intern_profile_stacks(const pprof::Profile& profile, StackTable& stacks) {
  std::vector<Frame> functions;
  functions.reserve(profile.functions.size());
  for (const pprof::Profile::Function& function : profile.functions) {
    const std::string& name = profile.strings[function.name];
    const std::string& file = profile.strings[function.file];
    functions.push_back(
        {{}, stacks.intern_function(name, file, guess_owner(name, file)), stacks.intern_text(file)});
  }

  const auto descend = [&](StackId stack, const pprof::Profile::Location& location) {
    if (location.lines.empty()) {
      return stacks.intern({stack, stacks.intern_function(kUnnamedFunction, "", Owner::runtime),
                            stacks.intern_text(profile.strings[location.binary])});
    }
    for (auto line = location.lines.rbegin(); line != location.lines.rend(); ++line) {
      const Frame& function = functions[line->function];
      stack =
          stacks.intern({stack, function.function, function.file, static_cast<std::uint32_t>(line->number)});
    }
    return stack;
  };

  std::vector<StackId> interned;
  interned.reserve(profile.samples.size());
  for (const pprof::Profile::Sample& sample : profile.samples) {
    StackId& stack = interned.emplace_back();
    for (auto at = sample.locations.rbegin(); at != sample.locations.rend(); ++at)
      stack = descend(stack, profile.locations[*at]);
  }
  return interned;
}

}  // namespace longpole::go
