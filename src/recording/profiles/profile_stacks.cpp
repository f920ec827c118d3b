#include "recording/profiles/profile_stacks.h"

#include <algorithm>
#include <string>
#include <utility>

#include "model/memory.h"

namespace longpole {

std::vector<StackId> intern_profile_stacks(const pprof::Profile& profile, const GuessOwner& guess_owner,
                                           StackTable& stacks) {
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
  // A sample mostly shares its outer frames with the one before.
  std::vector<std::pair<std::uint32_t, StackId>> trail;
  for (const pprof::Profile::Sample& sample : profile.samples) {
    auto at = sample.locations.rbegin();
    std::size_t shared = 0;
    for (; at != sample.locations.rend() && shared < trail.size() && trail[shared].first == *at; ++at)
      ++shared;
    trail.resize(shared);
    StackId stack = trail.empty() ? StackId::none : trail.back().second;
    for (; at != sample.locations.rend(); ++at) {
      for (std::size_t index = starts[*at]; index < starts[*at + 1]; ++index)
        stack = stacks.intern({stack, frames[index].function, frames[index].file, frames[index].line});
      trail.emplace_back(*at, stack);
    }
    interned.push_back(stack);
  }
  return interned;
}

}  // namespace longpole
