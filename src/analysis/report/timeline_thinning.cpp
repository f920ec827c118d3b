#include "analysis/report/timeline_thinning.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace longpole {
namespace {

constexpr std::size_t kMaxTimelineIntervals = 2400;
constexpr std::size_t kMaxDrawnSegments = 900;
constexpr std::size_t kMaxArrows = 400;
constexpr std::size_t kMaxDrawnPauses = 200;

// Returns the original index of each step that remains.
template <class Step>
std::vector<std::size_t> merge_brief(std::vector<Step>& steps, Nanos duration, std::size_t limit) {
  // The factor of three allows for a long step cutting short the runs on both sides of it.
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

void join_alike(std::vector<RequestTimeline::Interval>& intervals) {
  std::vector<RequestTimeline::Interval> joined;
  for (const RequestTimeline::Interval& interval : intervals) {
    const RequestTimeline::Interval* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->end == interval.start && last->kind == interval.kind &&
        last->stack == interval.stack && last->awaits_other == interval.awaits_other) {
      joined.back().end = interval.end;
    } else {
      joined.push_back(interval);
    }
  }
  intervals = std::move(joined);
}

}  // namespace

void thin_timeline(RequestTimeline& timeline, Nanos duration) {
  const std::size_t share = kMaxTimelineIntervals / std::max<std::size_t>(timeline.actors.size(), 1);
  for (RequestTimeline::Actor& actor : timeline.actors) {
    join_alike(actor.intervals);
    if (actor.intervals.size() <= share) continue;
    merge_brief(actor.intervals, duration, share);
    timeline.is_simplified = true;
  }
  if (timeline.arrows.size() > kMaxArrows) {
    std::vector<RequestTimeline::Arrow> arrows(kMaxArrows);
    for (std::size_t index = 0; index < kMaxArrows; ++index)
      arrows[index] = timeline.arrows[index * timeline.arrows.size() / kMaxArrows];
    timeline.arrows = std::move(arrows);
    timeline.is_simplified = true;
  }
  if (timeline.pauses.size() > kMaxDrawnPauses) {
    std::ranges::stable_sort(timeline.pauses, std::greater{},
                             [](const auto& each) { return each.end - each.start; });
    timeline.pauses.resize(kMaxDrawnPauses);
    timeline.is_simplified = true;
  }
}

void thin_path(Path& path, RequestTimeline& timeline, Nanos duration) {
  if (path.segments.size() <= kMaxDrawnSegments) return;
  std::vector<std::uint32_t> places;
  for (const std::size_t index : merge_brief(path.segments, duration, kMaxDrawnSegments))
    places.push_back(timeline.places[index]);
  timeline.places = std::move(places);
  timeline.is_simplified = true;
}

}  // namespace longpole
