#include "output/page/page_timelines.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "analysis/blame/blame.h"
#include "output/text/text_style.h"
#include "output/words/chain_words.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxAnnotationsDrawn = 300;

// The frame that names an actor's row: the user or dependency function that it spent longest in, or failing
// that its entry function.
StackId frame_to_name(const RequestTimeline::Actor& actor, const StackTable& stacks) {
  std::map<std::pair<Owner, FunctionId>, std::pair<Nanos, StackId>> times;
  for (const RequestTimeline::Interval& interval : actor.intervals) {
    if (interval.stack == StackId::none) continue;
    StackId frame = frame_to_blame(interval.stack, stacks);
    const Owner owner = std::max(stacks.owner(frame), Owner::standard_library);
    if (owner == Owner::standard_library) frame = stacks.outermost_first(interval.stack).front();
    auto& [time, any_frame] = times[{owner, stacks.function(frame)}];
    time += interval.end - interval.start;
    any_frame = frame;
  }
  const auto merit = [](const auto& each) { return std::pair(each.first.first, each.second.first); };
  return times.empty() ? StackId::none : std::ranges::max_element(times, {}, merit)->second.second;
}

// Every time except `start_ns` and `shift_ns` counts from the request's start.
class TimelineWriter {
 public:
  TimelineWriter(Json& json, PageTables& tables, const StackTable& stacks, const RuntimeTraits& runtime)
      : json_(json), tables_(tables), stacks_(stacks), runtime_(runtime) {}

  void write(const ExplainedRequest& request, std::size_t endpoint) {
    const ExampleRequest& example = request.example;
    start_ = example.request.start;
    json_.field("id", example.request.id.to_string());
    json_.field("endpoint", endpoint);
    json_.field("start_ns", start_);
    json_.field("duration_ns", example.request.duration());
    json_.field("shift_ns", example.shift);
    json_.field("featured", example.is_featured);
    json_.field("unfinished", example.request.is_unfinished);
    json_.field("simplified",
                example.timeline.is_simplified || example.annotations.size() > kMaxAnnotationsDrawn);
    json_.field("actors_left_out", example.timeline.actors_left_out);
    json_.key("parts").array(request.parts, [&](const PathPart& part) {
      json_.tuple(tables_.chain(stacks_, part.chain, part.blamed, runtime_), part.start - start_, part.time,
                  part.typical);
    });
    json_.key("path").array(example.path.segments, [&](const Segment& segment) {
      const auto index = static_cast<std::size_t>(&segment - example.path.segments.data());
      json_.tuple(segment.start - start_, segment.duration(),
                  tables_.chain(stacks_, example.path.chain(segment), request.blamed[index], runtime_),
                  example.timeline.places[index]);
    });
    write_actors(example.timeline);
    write_annotations(example);
  }

 private:
  void write_actors(const RequestTimeline& timeline) {
    constexpr std::array kParts{"request", "child", "outsider", "others", "callee"};
    json_.objects("actors", timeline.actors, [&](const RequestTimeline::Actor& actor) {
      json_.field("part", kParts.at(index_of(actor.part)));
      if (actor.goroutine != GoroutineId::none) json_.field("goroutine", fmt::to_string(actor.goroutine));
      json_.field("parent", actor.parent);
      if (actor.part == RequestTimeline::Part::callee)
        json_.field("service", stacks_.service(actor.service).label);
      if (actor.endpoint != TextId::none)
        json_.field("endpoint", short_function(stacks_.text(actor.endpoint)));
      json_.field("name", tables_.function(stacks_, stacks_.function(frame_to_name(actor, stacks_))));
      json_.key("intervals").array(actor.intervals, [&](const RequestTimeline::Interval& interval) {
        const Nanos start = interval.start - start_;
        const Nanos duration = interval.end - interval.start;
        const std::uint32_t stack = tables_.stack(stacks_, interval.stack);
        const int awaits_other = interval.awaits_other ? 1 : 0;
        // Only a lock wait's wording depends on its stack. Other kinds omit it, as
        // intervals are most of a page.
        if (interval.kind == Kind::lock) {
          const Link link{.kind = interval.kind, .wait_on = interval.wait_on, .stack = interval.stack};
          json_.tuple(start, duration, index_of(interval.kind), stack, awaits_other,
                      state_in_words(link.kind, link.wait_on, runtime_));
        } else {
          json_.tuple(start, duration, index_of(interval.kind), stack, awaits_other);
        }
      });
    });
    json_.key("arrows").array(timeline.arrows, [&](const RequestTimeline::Arrow& arrow) {
      json_.tuple(arrow.time - start_, arrow.from, arrow.to,
                  arrow.type == RequestTimeline::Arrow::Type::woke ? 1 : 0);
    });
    json_.key("pauses").array(timeline.pauses, [&](const Overlay& pause) {
      json_.tuple(pause.start - start_, pause.end - pause.start, stacks_.text(pause.reason),
                  tables_.stack(stacks_, is_stop(pause.kind) ? StackId::none : pause.culprit),
                  name_of(pause.kind));
    });
  }

  void write_annotations(const ExampleRequest& example) {
    const auto drawn =
        std::span(example.annotations).first(std::min(example.annotations.size(), kMaxAnnotationsDrawn));
    json_.key("annotations").array(drawn, [&](const Annotation& each) {
      json_.tuple(each.start - start_, each.end - each.start, name_of(each.type), fmt::to_string(each.actor),
                  each.name, each.message);
    });
  }

  Json& json_;
  PageTables& tables_;
  const StackTable& stacks_;
  const RuntimeTraits& runtime_;
  Nanos start_ = 0;
};

}  // namespace

void write_timelines(Json& json, PageTables& tables, std::span<const EndpointDetail> details,
                     const StackTable& stacks, const RuntimeTraits& runtime, std::size_t max_bytes) {
  std::vector<std::pair<const ExplainedRequest*, std::size_t>> all;
  for (std::size_t endpoint = 0; endpoint < details.size(); ++endpoint) {
    for (const ExplainedRequest& request : details[endpoint].requests) all.emplace_back(&request, endpoint);
  }
  std::ranges::stable_sort(all, {}, [](const auto& each) { return each.first->example.priority; });

  const std::size_t limit = json.size() + tables.bytes() + max_bytes;
  TimelineWriter writer(json, tables, stacks, runtime);
  json.key("requests").array(all, [&](const auto& each) {
    if (json.size() + tables.bytes() < limit) json.object([&] { writer.write(*each.first, each.second); });
  });
}

}  // namespace longpole
