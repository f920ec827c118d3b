#include "queries/memory/heap_profile_files.h"

#include <algorithm>

#include "analysis/memory/heap_profile_ranking.h"
#include "base/text.h"
#include "recording/profiles/heap_profiles.h"
#include "recording/profiles/pprof_input.h"

namespace longpole {
namespace {

class ProfileSeries {
 public:
  explicit ProfileSeries(StackTable& stacks) : stacks_(stacks) {}

  void read(Input& input) {
    const pprof::Profile profile = read_pprof(input);
    for (const Runtime* runtime : all_runtimes()) {
      if (std::optional<GoroutineDump> dump = runtime->goroutines_in(profile)) {
        runtime_ = &runtime->traits();
        process_.add({.dumps = {std::move(*dump)}});
        return;
      }
    }
    add(heap_profile_from(input.name(), profile, runtime_of(profile), stacks_));
    process_.add(input.process());
  }

  MemoryAnswer rank(MemoryOrigin origin, MemoryQuery query, Warnings& warnings) {
    // Dumps in text have no time, and are taken in the order given.
    if (!process_.dumps.empty() && process_.dumps.front().time == WallTime{}) {
      for (GoroutineDump& dump : process_.dumps) dump.time = {};
    }
    if (!latest_) return {rank_goroutine_dumps(process_.dumps, *runtime_, stacks_), std::move(origin)};
    if (earliest_) {
      const Nanos window =
          static_cast<Nanos>(latest_->time.value()) - static_cast<Nanos>(earliest_->time.value());
      latest_ = heap_difference_in(origin.name, *earliest_, *latest_, window);
    }
    origin.followed_objects = latest_->window > 0;
    return {rank_heap_observation(*latest_, process_, query.leaks, stacks_, warnings), std::move(origin)};
  }

 private:
  void add(HeapProfile profile) {
    if (latest_ && (profile.window > 0 || latest_->window > 0 || !profile.time || !latest_->time))
      throw Error("only plain heap profiles that carry their time can be compared",
                  "Give these one at a time.");
    if (latest_ && !earliest_) earliest_ = latest_;
    if (earliest_ && profile.time < earliest_->time) earliest_ = profile;
    if (!latest_ || profile.time >= latest_->time) latest_ = std::move(profile);
  }

  StackTable& stacks_;
  const RuntimeTraits* runtime_ = &kUnknownRuntime;
  std::optional<HeapProfile> earliest_;  // Set if there are several.
  std::optional<HeapProfile> latest_;
  ProcessEvidence process_;
};

}  // namespace

MemoryAnswer read_heap_profiles(Input& first, std::span<const Input::File> others, MemoryQuery query,
                                StackTable& stacks, const CaptureContext& context) {
  ProfileSeries series(stacks);
  series.read(first);
  for (const Input::File& file : others) {
    InputFile input(file, context);
    if (input.format() != Format::pprof) input.refuse("Give heap profiles apart from other recordings.");
    series.read(input);
  }
  return series.rank({.name = others.empty() ? first.name() : counted(others.size() + 1, "file"),
                      .file = first.file(),
                      .why_unnamed = kWhyProfileIsUnnamed},
                     query, context.warnings);
}

}  // namespace longpole
