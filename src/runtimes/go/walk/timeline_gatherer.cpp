#include "runtimes/go/walk/timeline_gatherer.h"

#include <algorithm>
#include <bitset>
#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

namespace longpole::go {
namespace {

constexpr std::size_t kMaxFollowedFromPath = 16;
// With more than this many goroutines on the path, each needs a notable share of it to get a row. Most of
// them are then a lock's queue.
constexpr std::size_t kFewOnPath = 5;
constexpr Nanos kNotableDivisor = 100;
constexpr std::size_t kMaxCandidates = 5000;
constexpr std::size_t kMaxIntervalsGathered = 200'000;

GoroutineId goroutine_of(const Segment& segment) {
  return id_at<GoroutineId>(index_of(segment.actor));
}

class TimelineGatherer {
 public:
  TimelineGatherer(const History& history, const StackTraitsTable& traits, const Request& request,
                   const Path& path)
      : history_(history), traits_(traits), request_(request), path_(path) {}

  RequestTimeline gather(SpanPosition last) {
    const Span* own = history_.spans.find(last);
    candidates_.push_back(
        {{RequestTimeline::Part::request, own == nullptr ? GoroutineId::none : own->goroutine}});
    by_goroutine_[candidates_.front().actor.goroutine] = 0;
    weigh_path();
    follow_request(last);
    search_log();
    choose_actors();
    add_arrows();
    place_segments();
    timeline_.pauses = history_.pauses.overlapping(request_.start, request_.end);
    return std::move(timeline_);
  }

 private:
  static constexpr std::uint32_t kLeftOut = ~std::uint32_t{0};

  struct Candidate {
    RequestTimeline::Actor actor;
    std::vector<std::pair<GoroutineId, Nanos>> wakers;
    std::uint32_t row = kLeftOut;
  };
  struct OnPath {
    Nanos weight = 0;
    Nanos until = 0;
  };

  // A lock's holder may spend its time waiting in turn, so goroutines that pass a
  // wake-up on share its weight.
  void weigh_path() {
    Nanos passed_on = 0;
    GoroutineId previous{};
    for (const Segment& segment : path_.segments) {
      OnPath& part = on_path_[goroutine_of(segment)];
      if (std::exchange(previous, goroutine_of(segment)) != goroutine_of(segment))
        part.weight += passed_on /= 4;
      part.weight += segment.duration();
      part.until = segment.end;
      passed_on += segment.duration();
    }
    std::vector<std::pair<Nanos, GoroutineId>> ranked;
    for (const auto& [goroutine, part] : on_path_) {
      if (goroutine != GoroutineId::none && !by_goroutine_.contains(goroutine))
        ranked.emplace_back(part.weight, goroutine);
    }
    std::ranges::sort(ranked, std::greater{});
    for (const auto& [weight, goroutine] : ranked | std::views::take(kMaxFollowedFromPath)) {
      if (ranked.size() > kFewOnPath && weight < request_.duration() / kNotableDivisor) break;
      add_candidate({RequestTimeline::Part::outsider, goroutine});
    }
    for (const Candidate& each : candidates_)
      may_be_known_.set(index_of(each.actor.goroutine) % may_be_known_.size());
  }

  std::uint32_t add_candidate(RequestTimeline::Actor actor) {
    const auto index = static_cast<std::uint32_t>(candidates_.size());
    by_goroutine_[actor.goroutine] = index;
    candidates_.push_back({std::move(actor)});
    return index;
  }

  // Backward, since a long request's oldest spans may have been rescued from outside the log.
  void follow_request(SpanPosition at) {
    Candidate& own = candidates_.front();
    for (const Span* span = history_.spans.find(at);
         span != nullptr && span->goroutine == own.actor.goroutine && span->end > request_.start;
         span = history_.spans.find(at)) {
      add_span(own, at, *span);
      at = step_back(at, span->previous);
    }
    std::ranges::reverse(own.actor.intervals);
  }

  // Nothing leads from a goroutine to its children, but a child's first span leads back to its creator's.
  void search_log() {
    const SpanLog& spans = history_.spans;
    const auto positions = std::views::iota(std::max<SpanPosition>(spans.next_position() - spans.size(), 1),
                                            spans.next_position());
    const auto first = std::ranges::partition_point(
        positions, [&](SpanPosition at) { return spans.find(at)->end <= request_.start; });
    const auto last = std::ranges::partition_point(
        positions, [&](SpanPosition at) { return spans.find(at)->end <= request_.end; });
    // For each span, one more than the index of its candidate, or zero.
    std::vector<std::uint16_t> owners(static_cast<std::size_t>(last - first));
    timeline_.records_searched = owners.size();
    for (std::size_t offset = 0; offset < owners.size(); ++offset) {
      const SpanPosition at = *first + offset;
      const Span& span = *spans.find(at);
      const std::uint16_t before = span.previous <= offset ? owners[offset - span.previous] : 0;
      if (before == 0 && !may_be_known_[index_of(span.goroutine) % may_be_known_.size()]) continue;
      const std::uint32_t owner = owner_of(span, before == 0 ? kLeftOut : before - 1U);
      if (owner == kLeftOut) continue;
      owners[offset] = static_cast<std::uint16_t>(owner + 1);
      if (owner != 0) add_span(candidates_[owner], at, span);
    }
  }

  std::uint32_t owner_of(const Span& span, std::uint32_t before) {
    const auto known = by_goroutine_.find(span.goroutine);
    const std::uint32_t owner = known == by_goroutine_.end() ? kLeftOut : known->second;
    const bool is_new_child = before != kLeftOut && before != owner && owner != 0 &&
                              candidates_[before].actor.part != RequestTimeline::Part::outsider &&
                              span.start < request_.end;
    if (!is_new_child) return owner;
    if (owner != kLeftOut) {
      candidates_[owner].actor.part = RequestTimeline::Part::child;
      candidates_[owner].actor.parent = before;
      return owner;
    }
    if (candidates_.size() < kMaxCandidates)
      return add_candidate({RequestTimeline::Part::child, span.goroutine, before});
    ++timeline_.actors_left_out;
    return kLeftOut;
  }

  // What an outsider does after its part in the path is left out.
  void add_span(Candidate& candidate, SpanPosition at, const Span& span) {
    RequestTimeline::Actor& actor = candidate.actor;
    const Nanos start = std::max(span.start, request_.start);
    const Nanos end =
        std::min(span.end, actor.part == RequestTimeline::Part::outsider ? on_path_[actor.goroutine].until
                                                                         : request_.end);
    if (end <= start) return;
    // A long computation's span takes in the one before it.
    if (actor.part != RequestTimeline::Part::request && !actor.intervals.empty() &&
        start < actor.intervals.back().end) {
      actor.intervals.back().end = end;
      return;
    }
    if (++intervals_ > kMaxIntervalsGathered) {
      timeline_.is_simplified = true;
      return;
    }
    actor.intervals.push_back({start, end, span.stack, span.kind, span.has_waker(),
                               traits_.of(span.stack).signs.wait_on(span.kind)});
    const Span* waker = span.has_waker() ? history_.spans.find(step_back(at, span.detail)) : nullptr;
    if (waker != nullptr && span.end == end) candidate.wakers.emplace_back(waker->goroutine, end);
  }

  // Picks the goroutines on the path, and then the children that finished last, since they came
  // closest to being on it.
  void choose_actors() {
    const auto merit = [this](std::uint32_t index) {
      const RequestTimeline::Actor& actor = candidates_[index].actor;
      const auto part = on_path_.find(actor.goroutine);
      return std::pair(index == 0 ? kForever : (part == on_path_.end() ? 0 : part->second.weight),
                       actor.intervals.empty() ? 0 : actor.intervals.back().end);
    };
    const auto all = std::views::iota(0U, static_cast<std::uint32_t>(candidates_.size()));
    std::vector<std::uint32_t> chosen(all.begin(), all.end());
    std::ranges::stable_sort(chosen, std::greater{}, merit);
    chosen.resize(std::min(chosen.size(), RequestTimeline::kMaxActors));
    timeline_.actors_left_out += candidates_.size() - chosen.size();

    // Outsiders are listed latest first: the one that woke the request, then the one that woke that one.
    std::ranges::stable_sort(chosen, {}, [this](std::uint32_t index) {
      const RequestTimeline::Actor& actor = candidates_[index].actor;
      if (actor.part == RequestTimeline::Part::outsider)
        return std::pair(actor.part, -on_path_[actor.goroutine].until);
      return std::pair(actor.part, actor.intervals.empty() ? 0 : actor.intervals.front().start);
    });
    for (const std::uint32_t index : chosen) {
      Candidate& candidate = candidates_[index];
      const std::uint32_t parent = candidates_[candidate.actor.parent].row;
      candidate.row = static_cast<std::uint32_t>(timeline_.actors.size());
      RequestTimeline::Actor& actor = timeline_.actors.emplace_back(std::move(candidate.actor));
      actor.parent = parent == kLeftOut ? 0 : parent;
      if (actor.part == RequestTimeline::Part::child && parent != kLeftOut && !actor.intervals.empty())
        timeline_.arrows.push_back(
            {RequestTimeline::Arrow::Type::started, parent, candidate.row, actor.intervals.front().start});
    }
  }

  [[nodiscard]] std::uint32_t row_of(GoroutineId goroutine) const {
    const auto known = by_goroutine_.find(goroutine);
    return known == by_goroutine_.end() ? kLeftOut : candidates_[known->second].row;
  }

  void add_arrows() {
    for (const Candidate& candidate : candidates_) {
      for (const auto& [waker, time] : candidate.wakers) {
        if (candidate.row != kLeftOut && row_of(waker) != kLeftOut)
          timeline_.arrows.push_back(
              {RequestTimeline::Arrow::Type::woke, row_of(waker), candidate.row, time});
      }
    }
  }

  void place_segments() {
    const auto others = static_cast<std::uint32_t>(timeline_.actors.size());
    for (const Segment& segment : path_.segments)
      timeline_.places.push_back(
          segment.actor == ActorId::none ? 0 : std::min(row_of(goroutine_of(segment)), others));
    if (std::ranges::count(timeline_.places, others) > 0)
      timeline_.actors.push_back({RequestTimeline::Part::others});
  }

  const History& history_;
  const StackTraitsTable& traits_;
  const Request& request_;
  const Path& path_;
  boost::unordered_flat_map<GoroutineId, OnPath> on_path_;
  std::vector<Candidate> candidates_;
  boost::unordered_flat_map<GoroutineId, std::uint32_t> by_goroutine_;
  std::bitset<4096> may_be_known_;  // A bit filter that spares most spans a hash lookup.
  std::size_t intervals_ = 0;
  RequestTimeline timeline_;
};

}  // namespace

RequestTimeline gather_timeline(const History& history, const StackTraitsTable& traits,
                                const Request& request, SpanPosition last, const Path& path) {
  return TimelineGatherer(history, traits, request, path).gather(last);
}

}  // namespace longpole::go
