#include "analysis/downstream/callee_rows.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/blame/blame.h"

namespace longpole {
namespace {

// Later ones are drawn on their parent's row.
constexpr std::size_t kMostCalleeRows = 24;

class CalleeRows {
 public:
  CalleeRows(RequestTimeline& timeline, const StackTable& stacks)
      : timeline_(timeline), stacks_(stacks), own_rows_(timeline.actors.size()) {}

  // `place` is the row that the caller's wait was drawn on. Returns the segment's own.
  std::uint32_t add(const Segment& segment, Chain chain, std::uint32_t place) {
    if (leg_at(chain, 1).empty()) return place;
    std::uint32_t row = row_of_caller(leg_at(chain, 0).back(), segment.start);
    for (std::size_t depth = 1; !leg_at(chain, depth).empty(); ++depth) {
      const Chain leg = leg_at(chain, depth);
      const Link& request = leg.front();
      const Link& last = last_waited_for(first_leg(leg));
      const bool goes_on = !leg_at(chain, depth + 1).empty();
      // A library's reader of a socket is not worth a row.
      const bool has_other = &last != &request && stacks_.best_owner(last.stack) >= Owner::dependency;
      row = draw(row, request, request.callee, segment, has_other || goes_on);
      if (has_other) row = draw(row, last, TextId::none, segment, goes_on);
    }
    return row;
  }

 private:
  // The path draws a call's wait on the row of whoever reads the answer, which may not be the one that
  // called.
  [[nodiscard]] std::uint32_t row_of_caller(const Link& wait, Nanos time) const {
    const auto is_waiting = [&](const RequestTimeline::Actor& actor) {
      const auto interval =
          std::ranges::upper_bound(actor.intervals, time, {}, &RequestTimeline::Interval::end);
      return interval != actor.intervals.end() && interval->start <= time && interval->stack == wait.stack;
    };
    const std::span own = std::span(timeline_.actors).first(own_rows_);
    const auto caller = std::ranges::find_if(own, is_waiting);
    return caller == own.end() ? 0 : static_cast<std::uint32_t>(caller - own.begin());
  }

  std::uint32_t draw(std::uint32_t parent, const Link& link, TextId endpoint, const Segment& segment,
                     bool awaits_other) {
    const FunctionId function =
        endpoint == TextId::none ? function_to_blame(link.stack, stacks_) : FunctionId::none;
    const std::tuple key(parent, link.service, endpoint, function);
    if (!rows_.contains(key)) {
      if (rows_.size() == kMostCalleeRows) {
        timeline_.is_simplified = true;
        return parent;
      }
      rows_[key] = static_cast<std::uint32_t>(timeline_.actors.size());
      timeline_.actors.push_back({.part = RequestTimeline::Part::callee,
                                  .parent = parent,
                                  .service = link.service,
                                  .endpoint = endpoint});
    }
    timeline_.actors[rows_[key]].intervals.push_back(
        {segment.start, segment.end, link.stack, link.kind, awaits_other, link.wait_on});
    return rows_[key];
  }

  RequestTimeline& timeline_;
  const StackTable& stacks_;
  std::size_t own_rows_;
  std::map<std::tuple<std::uint32_t, ServiceId, TextId, FunctionId>, std::uint32_t> rows_;
};

}  // namespace

void add_callee_rows(RequestTimeline& timeline, const Path& path, std::span<const std::size_t> sources,
                     const StackTable& stacks) {
  const std::vector<std::uint32_t> places = std::exchange(timeline.places, {});
  CalleeRows rows(timeline, stacks);
  for (std::size_t index = 0; index < path.segments.size(); ++index) {
    const Segment& segment = path.segments[index];
    timeline.places.push_back(rows.add(segment, path.chain(segment), places[sources[index]]));
  }
}

}  // namespace longpole
