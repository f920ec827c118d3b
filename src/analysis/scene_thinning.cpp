#include "analysis/scene_thinning.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace longpole {
namespace {

constexpr std::size_t kMaxSceneStints = 2400;
constexpr std::size_t kMaxDrawnSegments = 900;
constexpr std::size_t kMaxArrows = 400;
constexpr std::size_t kMaxDrawnPauses = 200;

// Returns where each of the steps that remain was.
template <class Step>
std::vector<std::size_t> merge_brief(std::vector<Step>& steps, Nanos duration, std::size_t limit) {
  // A long step can cut short the run on either side of it.
  const Nanos brief = 3 * (duration / static_cast<Nanos>(limit)) + 1;
  const auto length = [&](std::size_t index) { return steps[index].end - steps[index].start; };
  std::vector<std::size_t> kept;
  for (std::size_t first = 0, next = 1; first < steps.size(); first = next++) {
    std::size_t longest = first;
    for (; next < steps.size() && steps[next].end - steps[first].start <= brief; ++next) {
      if (length(next) > length(longest)) longest = next;
    }
    Step merged = steps[longest];
    merged.start = steps[first].start;
    merged.end = steps[next - 1].end;
    steps[kept.size()] = merged;
    kept.push_back(longest);
  }
  steps.resize(kept.size());
  steps.shrink_to_fit();
  return kept;
}

void join_alike(std::vector<Scene::Stint>& stints) {
  std::vector<Scene::Stint> joined;
  for (const Scene::Stint& stint : stints) {
    const Scene::Stint* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->end == stint.start && last->kind == stint.kind &&
        last->stack == stint.stack && last->awaits_other == stint.awaits_other) {
      joined.back().end = stint.end;
    } else {
      joined.push_back(stint);
    }
  }
  stints = std::move(joined);
}

}  // namespace

void thin_scene(Scene& scene, Nanos duration) {
  const std::size_t share = kMaxSceneStints / std::max<std::size_t>(scene.actors.size(), 1);
  for (Scene::Actor& actor : scene.actors) {
    join_alike(actor.stints);
    if (actor.stints.size() <= share) continue;
    merge_brief(actor.stints, duration, share);
    scene.is_simplified = true;
  }
  if (scene.arrows.size() > kMaxArrows) {
    std::vector<Scene::Arrow> arrows(kMaxArrows);
    for (std::size_t index = 0; index < kMaxArrows; ++index)
      arrows[index] = scene.arrows[index * scene.arrows.size() / kMaxArrows];
    scene.arrows = std::move(arrows);
    scene.is_simplified = true;
  }
  if (scene.pauses.size() > kMaxDrawnPauses) {
    std::ranges::stable_sort(scene.pauses, std::greater{},
                             [](const auto& each) { return each.end - each.start; });
    scene.pauses.resize(kMaxDrawnPauses);
    scene.is_simplified = true;
  }
}

void thin_path(Path& path, Scene& scene, Nanos duration) {
  if (path.segments.size() <= kMaxDrawnSegments) return;
  std::vector<std::uint32_t> places;
  for (const std::size_t index : merge_brief(path.segments, duration, kMaxDrawnSegments))
    places.push_back(scene.places[index]);
  scene.places = std::move(places);
  scene.is_simplified = true;
}

}  // namespace longpole
