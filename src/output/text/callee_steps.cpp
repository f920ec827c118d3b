#include "output/text/callee_steps.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "output/words/chain_words.h"
#include "output/words/downstream_words.h"

namespace longpole {
namespace {

class StepGatherer {
 public:
  StepGatherer(const RequestDetail& detail, const StackTable& stacks, const RuntimeTraits& runtime)
      : detail_(detail), stacks_(stacks), runtime_(runtime) {}

  // `segments` are indexes into the path, and all reach the service before this depth.
  void gather(const std::vector<std::size_t>& segments, std::size_t depth) {
    struct Group {
      CalleeStep step;
      Nanos longest = 0;
      std::vector<std::size_t> segments;
    };
    std::vector<Group> groups;
    std::map<std::string, std::size_t> places;
    for (const std::size_t index : segments) {
      CalleeStep own = step_at(index, depth);
      if (own.label.empty()) continue;
      const auto [place, is_new] = places.try_emplace(own.label, groups.size());
      Group& group = is_new ? groups.emplace_back(Group{own}) : groups[place->second];
      const Segment& segment = detail_.path.segments[index];
      if (segment.duration() > group.longest)
        std::tie(group.step.chain, group.step.frame) = std::pair(own.chain, own.frame);
      group.longest = std::max(group.longest, segment.duration());
      group.step.spans.emplace_back(segment.start, segment.end);
      group.step.time += segment.duration();
      if (own.chain.front().role == Role::called) group.segments.push_back(index);
    }
    for (Group& group : groups) {
      steps_.push_back(std::move(group.step));
      gather(group.segments, depth + 1);
    }
  }

  std::vector<CalleeStep> take() { return std::move(steps_); }

 private:
  // It has no label if the segment's chain ends before this depth.
  [[nodiscard]] CalleeStep step_at(std::size_t index, std::size_t depth) const {
    const Chain chain = detail_.path.chain(detail_.path.segments[index]);
    if (const Chain leg = leg_at(chain, depth); !leg.empty()) {
      const StackId frame = detail_.blamed_by_leg[depth][index];
      return {depth,
              service_label(leg.front().service, stacks_) + ": " +
                  headline(first_leg(leg), frame, stacks_, runtime_),
              first_leg(leg), frame};
    }
    const Link& last = chain.back();
    if (!last.is_hop() || last.role == Role::called) return {};
    const std::string callee = service_label(last.service, stacks_);
    return {depth,
            last.wait_on == WaitOn::transit ? "in transit to and from " + callee : callee + ": not followed",
            chain.last(1)};
  }

  const RequestDetail& detail_;
  const StackTable& stacks_;
  const RuntimeTraits& runtime_;
  std::vector<CalleeStep> steps_;
};

}  // namespace

RequestDetail as_caller_sees(RequestDetail detail) {
  if (detail.blamed_by_leg.empty()) return detail;
  detail.blamed = detail.blamed_by_leg.front();
  for (Segment& segment : detail.path.segments) {
    const Chain chain = detail.path.chain(segment);
    if (!leg_at(chain, 1).empty()) segment.calls = 0;
    segment.link_count = static_cast<std::uint32_t>(first_leg(chain).size());
  }
  return detail;
}

std::vector<CalleeStep> callee_steps(const RequestDetail& detail, Nanos start, Nanos end,
                                     const StackTable& stacks, const RuntimeTraits& runtime) {
  if (detail.blamed_by_leg.empty()) return {};
  const std::vector<Segment>& all = detail.path.segments;
  std::vector<std::size_t> segments;
  for (auto each = std::ranges::lower_bound(all, start, {}, &Segment::start);
       each != all.end() && each->end <= end; ++each)
    segments.push_back(each - all.begin());
  StepGatherer gatherer(detail, stacks, runtime);
  gatherer.gather(segments, 1);
  return gatherer.take();
}

}  // namespace longpole
