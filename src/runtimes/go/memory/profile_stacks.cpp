#include "runtimes/go/memory/profile_stacks.h"

#include <algorithm>
#include <string>
#include <utility>

#include "runtimes/dotnet/symbols/code_owner.h"
#include "runtimes/go/symbols/code_owner.h"

namespace longpole::go {
namespace {

std::string_view standard_folder_of(const pprof::Profile& profile) {
  for (const auto& [name, file] : profile.functions) {
    const std::string_view folder = standard_folder_in(profile.strings[name], profile.strings[file]);
    if (!folder.empty()) return folder;
  }
  return {};
}

}  // namespace

Runtime runtime_of(const pprof::Profile& profile) {
  const auto is_managed = [&](const auto& each) {
    return dotnet::is_managed_name(profile.strings[each.name]);
  };
  return std::ranges::any_of(profile.functions, is_managed) ? Runtime::dotnet : Runtime::go;
}

std::vector<StackId> intern_profile_stacks(const pprof::Profile& profile, StackTable& stacks) {
  stacks.reserve(profile.functions.size(), profile.frame_count);
  std::vector<TextId> files(profile.strings.size());
  const bool is_go = runtime_of(profile) == Runtime::go;
  const std::string_view standard_folder = standard_folder_of(profile);
  std::vector<Frame> functions;
  functions.reserve(profile.functions.size());
  for (const pprof::Profile::Function& function : profile.functions) {
    const std::string& name = profile.strings[function.name];
    const std::string& file = profile.strings[function.file];
    if (files[function.file] == TextId::none) files[function.file] = stacks.intern_text(file);
    const Owner owner =
        is_go ? guess_owner(name, file, standard_folder) : dotnet::guess_owner_in_profile(name, file);
    functions.push_back({{}, stacks.intern_function(name, file, owner), files[function.file]});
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

}  // namespace longpole::go
