#include "analysis/report/timeline_selection.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <tuple>

namespace longpole {
namespace {

// Only this many of the slowest requests keep their goroutines' rows. The rest keep just their paths.
constexpr std::size_t kRequestsWithActivity = 1000;

std::size_t spans_of(const RequestDetail& detail) {
  return 1 + detail.path.segments.size() + detail.annotations.size();
}

Nanos length_of(const RequestDetail& detail) {
  return detail.request.duration();
}

// Leaves a request at most `room` segments and annotations together, with the longest segments first in line.
// Returns how many it drops.
std::size_t keep_longest_steps(RequestDetail& detail, std::size_t room) {
  const std::size_t before = spans_of(detail);
  std::vector<std::size_t> kept(detail.path.segments.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::stable_sort(kept, std::greater{},
                           [&](std::size_t index) { return detail.path.segments[index].duration(); });
  kept.resize(std::min(kept.size(), room));
  std::ranges::sort(kept);

  Path path;
  std::vector<StackId> blamed;
  for (const std::size_t index : kept) {
    const Chain chain = detail.path.chain(detail.path.segments[index]);
    path.segments.emplace_back(detail.path.segments[index]).first_link =
        static_cast<std::uint32_t>(path.links.size());
    path.links.insert(path.links.end(), chain.begin(), chain.end());
    blamed.push_back(detail.blamed[index]);
  }
  detail.path = std::move(path);
  detail.blamed = std::move(blamed);
  detail.annotations.resize(std::min(detail.annotations.size(), room - kept.size()));
  detail.annotations.shrink_to_fit();
  return before - spans_of(detail);
}

}  // namespace

void keep_newest_collections(std::span<SelectedTimeline> timelines, std::size_t room) {
  std::vector<Nanos> times;
  for (const SelectedTimeline& timeline : timelines) {
    for (const Collection& collection : timeline.collections)
      times.push_back(static_cast<Nanos>(timeline.start) + collection.time);
  }
  if (times.size() <= room) return;
  const auto kept = times.end() - static_cast<std::ptrdiff_t>(room);
  std::ranges::nth_element(times, kept - 1);
  const Nanos last_to_go = kept[-1];
  auto ties_to_go = std::count(times.begin(), kept, last_to_go);
  for (SelectedTimeline& timeline : timelines) {
    timeline.collections_left_out += std::erase_if(timeline.collections, [&](const Collection& collection) {
      const Nanos time = static_cast<Nanos>(timeline.start) + collection.time;
      return time < last_to_go || (time == last_to_go && ties_to_go-- > 0);
    });
    timeline.collections.shrink_to_fit();
  }
}

void TimelineSelection::add(const RequestDetail& detail) {
  std::vector<RequestDetail>& heap = timeline_.requests;
  request_spans_ += spans_of(heap.emplace_back(detail));
  std::ranges::push_heap(heap, std::greater{}, length_of);
  while (request_spans_ > room_ && heap.size() > 1) {
    std::ranges::pop_heap(heap, std::greater{}, length_of);
    request_spans_ -= spans_of(heap.back());
    heap.pop_back();
    ++timeline_.requests_left_out;
  }
}

void TimelineSelection::add(const Collection& collection, WallTime start) {
  timeline_.start = start;
  timeline_.collections.push_back(collection);
  if (timeline_.collections.size() > 2 * collection_room_)
    keep_newest_collections({&timeline_, 1}, collection_room_);
}

void TimelineSelection::on_activity(const Activity& activity) {
  if (timeline_.activities.size() == room_ && !std::exchange(is_choosy_, true)) keep_only_involved();
  if (timeline_.activities.size() < room_ && (!is_choosy_ || is_involved(activity))) {
    timeline_.activities.push_back(activity);
    return;
  }
  ++timeline_.activities_left_out;
  if (!involved_.empty() || room_ == 0) return;
  timeline_.activities[oldest_activity_] = activity;
  oldest_activity_ = (oldest_activity_ + 1) % room_;
}

void TimelineSelection::keep_only_involved() {
  std::vector<RequestDetail>& requests = timeline_.requests;
  std::ranges::stable_sort(requests, std::greater{}, length_of);
  std::vector<std::tuple<ActorId, Nanos, Nanos>> parts;
  for (const RequestDetail& detail :
       std::span(requests).first(std::min(requests.size(), kRequestsWithActivity))) {
    for (const Segment& segment : detail.path.segments)
      parts.emplace_back(segment.actor, detail.request.start, detail.request.end);
  }
  std::ranges::sort(parts);
  for (const auto& [actor, from, until] : parts) {
    const auto last = involved_.rbegin();
    if (last != involved_.rend() && last->first.first == actor && last->second >= from) {
      last->second = std::max(last->second, until);
    } else {
      involved_[{actor, from}] = until;
    }
  }
  timeline_.activities_left_out +=
      std::erase_if(timeline_.activities, [this](const Activity& each) { return !is_involved(each); });
}

bool TimelineSelection::is_involved(const Activity& activity) const {
  if (involved_.empty()) return true;
  const auto next = involved_.lower_bound({activity.actor, activity.end});
  if (next == involved_.begin()) return false;
  return std::prev(next)->first.first == activity.actor && std::prev(next)->second > activity.start;
}

SelectedTimeline TimelineSelection::finish() {
  std::ranges::stable_sort(timeline_.requests, std::greater{}, length_of);
  if (request_spans_ > room_)
    timeline_.steps_left_out = keep_longest_steps(timeline_.requests.front(), room_);
  std::ranges::rotate(timeline_.activities,
                      timeline_.activities.begin() + static_cast<std::ptrdiff_t>(oldest_activity_));
  keep_newest_collections({&timeline_, 1}, collection_room_);
  // In concatenated logs, an earlier watch may follow a later one and get negative times. Viewers show
  // nothing before zero, so shift everything.
  Nanos earliest = 0;
  for (const Collection& collection : timeline_.collections) {
    if (collection.time < 0) earliest = std::min(earliest, collection.time - collection.duration);
  }
  for (Collection& collection : timeline_.collections) collection.time -= earliest;
  timeline_.start = WallTime{static_cast<Nanos>(timeline_.start) + earliest};
  return std::move(timeline_);
}

}  // namespace longpole
