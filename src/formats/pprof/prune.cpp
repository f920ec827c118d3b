#include "formats/pprof/prune.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/pattern.h"

namespace longpole::pprof {
namespace {

// pprof matches a name without its list of parameters, and without the dot that some ABIs put before it.
std::string_view bare_name(std::string_view name) {
  constexpr auto kPartsOfNames = std::to_array<std::string_view>({"(anonymous namespace)", "operator()"});
  if (name.starts_with('.')) name.remove_prefix(1);
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto part = std::ranges::find_if(
        kPartsOfNames, [&](std::string_view each) { return name.substr(at).starts_with(each); });
    if (part != kPartsOfNames.end()) {
      at += part->size() - 1;
    } else if (name[at] == '(') {
      return name.substr(0, at);
    }
  }
  return name;
}

Pattern whole_name(const std::string& expression) {
  return {"drop_frames", R"(\A(?:)" + expression + R"()\z)"};
}

// One flag per function. Throws UsageError if an expression is bad.
std::vector<bool> dropped_functions(const std::string& drop, const std::string& keep,
                                    const Profile& profile) {
  const Pattern drops = whole_name(drop);
  const std::optional<Pattern> keeps = keep.empty() ? std::nullopt : std::optional(whole_name(keep));
  std::vector<bool> dropped;
  dropped.reserve(profile.functions.size());
  for (const Profile::Function& function : profile.functions) {
    const std::string_view name = bare_name(profile.strings[function.name]);
    dropped.push_back(function.name != 0 && drops.matches(name) && !(keeps && keeps->matches(name)));
  }
  return dropped;
}

enum class Cut : std::uint8_t { none, inside, whole };

// If the dropped function was inlined, the location keeps the lines of its callers.
Cut cut_location(Profile::Location& location, const std::vector<bool>& dropped) {
  auto& lines = location.lines;
  const auto outermost = std::find_if(lines.rbegin(), lines.rend(),
                                      [&](const Profile::Line& line) { return dropped[line.function]; });
  if (outermost == lines.rend()) return Cut::none;
  if (outermost == lines.rbegin()) return Cut::whole;
  lines.erase(lines.begin(), outermost.base());
  return Cut::inside;
}

}  // namespace

void prune(const std::string& drop, const std::string& keep, Profile& profile) {
  if (drop.empty()) return;
  std::vector<bool> dropped;
  try {
    dropped = dropped_functions(drop, keep, profile);
  } catch (const UsageError&) {
    profile.warnings.add(
        Warning::damaged,
        "its drop_frames or keep_frames is not a usable expression, so all frames are shown");
    return;
  }
  std::vector<Cut> cuts;
  cuts.reserve(profile.locations.size());
  for (Profile::Location& location : profile.locations) cuts.push_back(cut_location(location, dropped));

  const auto is_cut = [&](std::uint32_t location) { return cuts[location] != Cut::none; };
  for (Profile::Sample& sample : profile.samples) {
    auto& stack = sample.locations;
    auto last = std::find_if(std::find_if_not(stack.rbegin(), stack.rend(), is_cut), stack.rend(), is_cut);
    if (last != stack.rend() && cuts[*last] == Cut::inside) ++last;
    stack = {last.base(), stack.end()};
  }
}

}  // namespace longpole::pprof
