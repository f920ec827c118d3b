#include "runtimes/go/profile_stacks.h"

#include <string>

#include "model/memory.h"
#include "runtimes/go/code_owner.h"

namespace longpole::go {

std::vector<StackId> intern_profile_stacks(const pprof::Profile& profile, StackTable& stacks) {
  stacks.reserve(profile.functions.size(), profile.frame_count);
  std::vector<TextId> files(profile.strings.size());
  std::vector<Frame> functions;
  functions.reserve(profile.functions.size());
  for (const pprof::Profile::Function& function : profile.functions) {
    const std::string& name = profile.strings[function.name];
    const std::string& file = profile.strings[function.file];
    if (files[function.file] == TextId::none) files[function.file] = stacks.intern_text(file);
    functions.push_back(
        {{}, stacks.intern_function(name, file, guess_owner(name, file)), files[function.file]});
  }

  // Each location's frames, outermost first and side by side, since samples jump between them at random.
  std::vector<Frame> frames;
  std::vector<std::size_t> starts;
  frames.reserve(2 * profile.locations.size());
  starts.reserve(profile.locations.size() + 1);
  for (const pprof::Profile::Location& location : profile.locations) {
    starts.push_back(frames.size());
    if (location.lines.empty()) {
      frames.push_back({{},
                        stacks.intern_function(kUnnamedFunction, "", Owner::runtime),
                        stacks.intern_text(profile.strings[location.binary])});
    }
    for (auto line = location.lines.rbegin(); line != location.lines.rend(); ++line)
      frames.emplace_back(functions[line->function]).line = static_cast<std::uint32_t>(line->number);
  }
  starts.push_back(frames.size());

  std::vector<StackId> interned;
  interned.reserve(profile.samples.size());
  for (const pprof::Profile::Sample& sample : profile.samples) {
    StackId stack{};
    for (auto at = sample.locations.rbegin(); at != sample.locations.rend(); ++at) {
      for (std::size_t index = starts[*at]; index < starts[*at + 1]; ++index)
        stack = stacks.intern({stack, frames[index].function, frames[index].file, frames[index].line});
    }
    interned.push_back(stack);
  }
  return interned;
}

}  // namespace longpole::go
