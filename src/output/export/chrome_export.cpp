#include "output/export/chrome_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <queue>
#include <utility>
#include <vector>

#include "analysis/blame/blame.h"
#include "base/size.h"
#include "base/text.h"
#include "output/export/chrome_events.h"
#include "output/text/text_style.h"
#include "output/words/chain_words.h"
#include "output/words/memory_words.h"

namespace longpole {
namespace {

constexpr std::size_t kRequestsInDetail = 10;  // Of each file.
constexpr std::size_t kRequestsInDetailOfAll = 100;

using ChromeRow = ChromeEvents::Row;

// Assigns each span to the first row that is free. Spans must come in order of start.
class Lanes {
 public:
  Lanes(ChromeEvents& events, std::uint32_t process, std::string name)
      : events_(events), process_(process), name_(std::move(name)) {}

  ChromeRow place(Nanos start, Nanos end) {
    for (; !busy_.empty() && busy_.top().first <= start; busy_.pop()) free_.push(busy_.top().second);
    if (free_.empty()) free_.push(events_.add_row(process_, name_).thread);
    const std::uint32_t lane = free_.top();
    free_.pop();
    // An instant mark occupies one tick, or it would seem to be inside a span that starts at the same time.
    busy_.emplace(ChromeEvents::has_length(start, end) ? end : start + ChromeEvents::kTick, lane);
    return {process_, lane};
  }

 private:
  template <class Item>
  using LowestFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

  ChromeEvents& events_;
  std::uint32_t process_;
  std::string name_;
  LowestFirst<std::pair<Nanos, std::uint32_t>> busy_;
  LowestFirst<std::uint32_t> free_;
};

// Assigns each span to a row where it follows the other spans or lies wholly inside one. Spans must come in
// order of start, and the longest first among equal starts.
class NestingLanes {
 public:
  NestingLanes(ChromeEvents& events, std::uint32_t process, std::string name)
      : events_(events), process_(process), name_(std::move(name)) {}

  ChromeRow place(Nanos start, Nanos end) {
    auto lane = std::ranges::find_if(lanes_, [&](Lane& each) {
      while (!each.open_until.empty() && each.open_until.back() <= start) each.open_until.pop_back();
      return each.open_until.empty() || end <= each.open_until.back();
    });
    if (lane == lanes_.end()) lane = lanes_.insert(lane, {events_.add_row(process_, name_)});
    lane->open_until.push_back(end);
    return lane->row;
  }

 private:
  struct Lane {
    ChromeRow row;
    std::vector<Nanos> open_until;
  };

  ChromeEvents& events_;
  std::uint32_t process_;
  std::string name_;
  std::vector<Lane> lanes_;
};

template <class Item, class Ends>
std::vector<const Item*> in_lane_order(const std::vector<Item>& items, Ends ends) {
  std::vector<const Item*> sorted;
  sorted.reserve(items.size());
  for (const Item& item : items) sorted.push_back(&item);
  std::ranges::stable_sort(sorted, {}, [&](const Item* item) {
    const auto [start, end] = ends(*item);
    return std::pair(start, -end);
  });
  return sorted;
}

class ChromeLayout {
 public:
  ChromeLayout(const SelectedTimeline& timeline, const StackTable& stacks, std::string prefix,
               ChromeEvents& events)
      : timeline_(timeline), stacks_(stacks), prefix_(std::move(prefix)), events_(events) {}

  void write(std::size_t requests_in_detail) {
    for (std::size_t rank = 0; rank < requests_in_detail; ++rank)
      write_in_detail(timeline_.requests[rank], rank);
    if (!timeline_.requests.empty()) write_requests();
    if (!timeline_.collections.empty()) write_collections();
    if (!timeline_.activities.empty()) write_activities();
  }

 private:
  [[nodiscard]] std::string actor_name(ActorId actor) const {
    if (actor == ActorId::none) return "no thread";
    return fmt::format("{} {}", timeline_.runtime->actor, actor);
  }

  [[nodiscard]] std::string label(Chain chain, StackId frame) const {
    return headline(chain, frame, stacks_, *timeline_.runtime);
  }

  void write_segment(ChromeRow row, const RequestDetail& detail, std::size_t index, std::string_view category,
                     bool with_chain) {
    const Segment& segment = detail.path.segments[index];
    const Chain chain = detail.path.chain(segment);
    const StackId frame = frame_to_show(chain, detail.blamed[index], stacks_);
    ChromeEvents::Details details{{"kind", std::string(name_of(kind_of(chain)))},
                                  {"function", std::string(function_label(stacks_, frame))}};
    if (with_chain) {
      details.emplace_back(
          "chain",
          fmt::format("{}", fmt::join(chain_in_words(chain, frame, stacks_, *timeline_.runtime), "\n")));
      details.emplace_back("stack", stack_lines(stacks_, site_of(chain, stacks_).stack, ""));
    }
    events_.add_span(row, category, label(chain, detail.blamed[index]), segment.start, segment.end, details);
  }

  void write_path(ChromeRow row, const RequestDetail& detail, std::string_view category, bool with_chains) {
    events_.add_span(row, category, detail.endpoint, detail.request.start, detail.request.end,
                     {{"id", detail.request.id.to_string()}});
    for (std::size_t index = 0; index < detail.path.segments.size(); ++index) {
      const Segment& segment = detail.path.segments[index];
      if (ChromeEvents::has_length(segment.start, segment.end))
        write_segment(row, detail, index, with_chains ? "slowest path" : "path", with_chains);
    }
  }

  void write_requests() {
    const std::uint32_t process = events_.add_process(prefix_ + "Requests");
    std::map<std::string, Lanes> by_endpoint;
    const auto ends = [](const RequestDetail& each) {
      return std::pair(each.request.start, each.request.end);
    };
    std::vector<const RequestDetail*> requests = in_lane_order(timeline_.requests, ends);
    std::ranges::stable_sort(requests, {}, &RequestDetail::endpoint);
    for (const RequestDetail* detail : requests) {
      Lanes& lanes =
          by_endpoint.try_emplace(detail->endpoint, events_, process, detail->endpoint).first->second;
      write_path(lanes.place(detail->request.start, detail->request.end), *detail, "request", false);
    }
  }

  // Draws the path again, with each segment on its actor's row, and an arrow wherever the actor changes.
  void write_in_detail(const RequestDetail& detail, std::size_t rank) {
    const std::uint32_t process =
        events_.add_process(fmt::format("{}Slowest {}: {}, {}", prefix_, rank + 1, detail.endpoint,
                                        format_duration(detail.request.duration())));
    write_path(events_.add_row(process, "critical path"), detail, "slowest", true);
    std::map<ActorId, ChromeRow> rows;
    const Segment* previous = nullptr;
    for (std::size_t index = 0; index < detail.path.segments.size(); ++index) {
      const Segment& segment = detail.path.segments[index];
      if (!ChromeEvents::has_length(segment.start, segment.end)) continue;
      if (!rows.contains(segment.actor))
        rows[segment.actor] = events_.add_row(process, actor_name(segment.actor));
      write_segment(rows[segment.actor], detail, index, "slowest path", true);
      if (previous != nullptr && previous->actor != segment.actor) {
        events_.add_arrow("slowest path", "hands over to", rows[previous->actor], previous->start,
                          rows[segment.actor], segment.start);
      }
      previous = &segment;
    }
    write_annotations(process, detail.annotations);
  }

  void write_annotations(std::uint32_t process, const std::vector<Annotation>& annotations) {
    std::map<ActorId, NestingLanes> by_actor;
    const auto ends = [](const Annotation& each) { return std::pair(each.start, each.end); };
    for (const Annotation* each : in_lane_order(annotations, ends)) {
      NestingLanes& lanes =
          by_actor.try_emplace(each->actor, events_, process, actor_name(each->actor) + " regions and logs")
              .first->second;
      ChromeEvents::Details details;
      if (each->type == Annotation::Type::log) details.emplace_back("message", each->message);
      events_.add_span(lanes.place(each->start, each->end), name_of(each->type), each->name, each->start,
                       each->end, details);
    }
  }

  void write_collections() {
    Lanes lanes(events_, events_.add_process(prefix_ + "Garbage collector"), "collections");
    const auto ends = [](const Collection& each) { return std::pair(each.time - each.duration, each.time); };
    for (const Collection* each : in_lane_order(timeline_.collections, ends)) {
      const auto [start, end] = ends(*each);
      events_.add_span(
          lanes.place(start, end), "collection", "GC: " + reason_in_words(each->reason), start, end,
          {{"function", std::string(function_label(stacks_, frame_to_blame(each->stack, stacks_)))},
           {"pause", format_duration(each->pause)},
           {"heap after", format_bytes(each->heap_bytes)}});
    }
  }

  void write_activities() {
    const std::uint32_t process = events_.add_process(prefix_ + std::string(timeline_.runtime->actors_title));
    std::map<ActorId, std::vector<const Activity*>> by_actor;
    for (const Activity& activity : timeline_.activities) {
      if (ChromeEvents::has_length(activity.start, activity.end))
        by_actor[activity.actor].push_back(&activity);
    }
    std::map<ActorId, ChromeRow> rows;
    for (const auto& entry : by_actor) rows[entry.first] = events_.add_row(process, actor_name(entry.first));

    const auto is_shown_at = [&](ActorId actor, Nanos time) {
      const auto shown = by_actor.find(actor);
      if (shown == by_actor.end()) return false;
      const auto next = std::ranges::upper_bound(shown->second, time, {}, &Activity::start);
      return next != shown->second.begin() && ChromeEvents::has_length(time, next[-1]->end);
    };
    for (const auto& [actor, activities] : by_actor) {
      for (const Activity* activity : activities) {
        const bool is_named =
            activity->kind != Kind::runnable &&
            (activity->kind != Kind::running || timeline_.runtime->has_stacks_while_running);
        events_.add_span(
            rows[actor], "state",
            is_named
                ? label(std::array{Link{
                            .kind = activity->kind, .wait_on = activity->wait_on, .stack = activity->stack}},
                        frame_to_blame(activity->stack, stacks_))
                : std::string(name_of(activity->kind)),
            activity->start, activity->end);
        if (!is_shown_at(activity->waker, activity->start) || !is_shown_at(actor, activity->end)) continue;
        events_.add_span(rows[activity->waker], "state", "wakes " + actor_name(actor), activity->start,
                         activity->start);
        events_.add_arrow("state", "wakes", rows[activity->waker], activity->start, rows[actor],
                          activity->end);
      }
    }
  }

  const SelectedTimeline& timeline_;
  const StackTable& stacks_;
  std::string prefix_;
  ChromeEvents& events_;
};

// How many of each timeline's requests are drawn in detail.
std::vector<std::size_t> count_in_detail(std::span<const SelectedTimeline> timelines) {
  std::vector<std::pair<Nanos, std::size_t>> candidates;
  for (std::size_t index = 0; index < timelines.size(); ++index) {
    const std::span requests(timelines[index].requests);
    for (const RequestDetail& detail : requests.first(std::min(requests.size(), kRequestsInDetail)))
      candidates.emplace_back(detail.request.duration(), index);
  }
  std::ranges::sort(candidates, std::greater{});
  candidates.resize(std::min(candidates.size(), kRequestsInDetailOfAll));
  std::vector<std::size_t> counts(timelines.size());
  for (const auto& candidate : candidates) ++counts[candidate.second];
  return counts;
}

}  // namespace

void export_chrome(std::span<const SelectedTimeline> timelines, const StackTable& stacks,
                   const Warnings& warnings, const std::function<void(Bytes)>& output) {
  ChromeEvents events;
  const std::vector<std::size_t> in_detail = count_in_detail(timelines);
  for (std::size_t index = 0; index < timelines.size(); ++index) {
    const SelectedTimeline& timeline = timelines[index];
    ChromeLayout(timeline, stacks, timelines.size() > 1 ? timeline.name + ": " : "", events)
        .write(in_detail[index]);
  }
  events.finish(warnings, output);
}

}  // namespace longpole
