#include "queries/memory/heap_profile_files.h"

#include <fmt/format.h>

#include "analysis/memory/heap_profile_ranking.h"
#include "recording/profiles/heap_profiles.h"
#include "recording/profiles/pprof_input.h"

namespace longpole {
namespace {

HeapProfile read_heap_profile(Input& input, StackTable& stacks) {
  const pprof::Profile profile = read_pprof(input);
  return heap_profile_from(input.name(), profile, runtime_of(profile), stacks);
}

}  // namespace

MemoryAnswer read_heap_profiles(Input& first, std::span<const Input::File> others, MemoryQuery query,
                                StackTable& stacks, const CaptureContext& context) {
  HeapProfile earliest = read_heap_profile(first, stacks);
  HeapProfile latest = earliest;
  for (const Input::File& file : others) {
    InputFile input(file, context);
    if (input.format() != Format::pprof) input.refuse("Give heap profiles apart from other recordings.");
    HeapProfile profile = read_heap_profile(input, stacks);
    if (profile.window > 0 || earliest.window > 0 || !profile.time || !earliest.time) {
      throw Error("only plain heap profiles that carry their time can be compared",
                  "Give these one at a time.");
    }
    if (profile.time < earliest.time) earliest = profile;
    if (profile.time >= latest.time) latest = std::move(profile);
  }
  const std::string name = others.empty() ? first.name() : fmt::format("{} files", others.size() + 1);
  if (!others.empty()) {
    const Nanos window = static_cast<Nanos>(latest.time.value()) - static_cast<Nanos>(earliest.time.value());
    latest = heap_difference_in(name, earliest, latest, window);
  }
  return {rank_heap_profile(latest, query.leaks, stacks, context.warnings),
          {.name = name,
           .file = first.file(),
           .why_unnamed = kWhyProfileIsUnnamed,
           .followed_objects = latest.window > 0}};
}

}  // namespace longpole
