#include "runtimes/dotnet/walk/timeline_gatherer.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <compare>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace longpole::dotnet {
namespace {

constexpr int kMaxAwaitsBeside = 500;
constexpr std::size_t kMaxStepsForWorkItems = 200'000;
// Every async method runs briefly as its awaits unwind. So a call gets a row only if it waits for a timer or
// the network, or takes a fiftieth of the request.
constexpr Nanos kRowDivisor = 50;

// No event marks a task's lifetime, so a row holds non-overlapping calls of one method, or one thread's work.
struct RowKey {
  FunctionId function{};
  ActorId thread{};
  bool is_outsider = false;

  auto operator<=>(const RowKey&) const = default;  // NOLINT(modernize-use-nullptr): it has no pointer.
};

class CallGatherer {
 public:
  CallGatherer(History& history, Nanos start, const Step& stop)
      : history_(history), start_(start), end_(stop.time), activity_(stop.activity) {
    timeline_.actors.emplace_back();
    keys_.emplace_back();
  }

  // Add the request's own path first. `walker` is null for a path that was made from samples.
  void add_strand(const Path& path, const PathWalker* walker, bool is_critical) {
    if (path.segments.empty()) return;
    find_outsiders(path, walker);
    std::map<RowKey, std::uint32_t> rows = rows_for(path, is_critical);
    std::vector<std::uint32_t> before{0};
    for (const Segment& segment : path.segments) {
      const Chain chain = path.chain(segment);
      std::vector<std::uint32_t> nested{0};
      RequestTimeline::Interval interval{segment.start, segment.end, chain.front().stack,
                                         wait_in(chain.front()), true};
      for (const auto& [key, link] : keyed_links(path, segment, is_critical)) {
        const auto row = rows.find(key);
        if (row != rows.end() && std::ranges::count(nested, row->second) == 0) {
          if (is_critical || nested.back() != 0) add_interval(nested.back(), interval);
          enter(row->second, nested.back(), before, segment.start);
          nested.push_back(row->second);
        }
        interval.stack = link->stack;
        interval.kind = wait_in(*link);
      }
      if (segment.actor != ActorId::none) drawn_[segment.actor].emplace_back(segment.start, segment.end);
      interval.kind = kind_of(chain);
      interval.awaits_other = false;
      if (is_critical || nested.back() != 0) add_interval(nested.back(), interval);
      if (is_critical) timeline_.places.push_back(nested.back());
      leave(before, nested, segment.start, is_critical);
      before = std::move(nested);
    }
    leave(before, {0}, path.segments.back().end, is_critical);
  }

  // A task that only computes raises no event, but samples show what the work item that began it did.
  void add_work_item(const Step& dequeue, Nanos until) {
    const auto overlaps = [&](const std::pair<Nanos, Nanos>& drawn) {
      return drawn.first < until && drawn.second > dequeue.time;
    };
    if (until <= dequeue.time || std::ranges::any_of(drawn_[as_actor(dequeue.thread)], overlaps)) return;
    std::vector<ThreadState> states;
    history_.states.between(dequeue.thread, dequeue.time, until, states);
    Path path;
    for (auto state = states.rbegin(); state != states.rend(); ++state) {
      if (!history_.traits.is_owned(state->stack)) continue;
      path.segments.push_back({state->first, state->last, static_cast<std::uint32_t>(path.links.size()), 1, 0,
                               0, as_actor(dequeue.thread)});
      path.links.push_back({.kind = state->kind,
                            .evidence = Evidence::sampled,
                            .wait_on = history_.traits.of(state->stack).signs.wait_on(state->kind),
                            .stack = state->stack});
    }
    add_strand(path, nullptr, false);
  }

  RequestTimeline finish() {
    for (RequestTimeline::Actor& actor : timeline_.actors)
      std::ranges::sort(actor.intervals, {}, &RequestTimeline::Interval::start);
    timeline_.pauses = history_.pauses.all().overlapping(start_, end_);
    return std::move(timeline_);
  }

 private:
  static Kind wait_in(const Link& link) { return link.kind == Kind::lock ? Kind::lock : Kind::channel; }

  static bool is_await(const Link& link) {
    return link.evidence == Evidence::recorded &&
           (link.kind == Kind::channel || link.kind == Kind::sleep || link.kind == Kind::network);
  }

  // Marks the links that the request did not start: a lock's holder, whatever waits under another activity
  // (such as a queue's worker), and anything that those wait for.
  void find_outsiders(const Path& path, const PathWalker* walker) {
    is_outsider_.assign(path.links.size(), false);
    for (const Segment& segment : path.segments) {
      for (std::size_t at = segment.first_link + 1; at < segment.first_link + segment.link_count; ++at) {
        const bool is_holder = path.links[at - 1].waits_for_holder();
        const bool is_stranger =
            walker != nullptr && activity_ != 0 && walker->activity_of(at).value_or(activity_) != activity_;
        is_outsider_[at] = is_outsider_[at - 1] || is_holder || is_stranger;
      }
    }
  }

  // The links that might get a row of their own. The time of the others is drawn on their waiter's row.
  [[nodiscard]] std::vector<std::pair<RowKey, const Link*>> keyed_links(const Path& path,
                                                                        const Segment& segment,
                                                                        bool is_critical) const {
    std::vector<std::pair<RowKey, const Link*>> keyed;
    const StackTraitsTable& traits = history_.traits;
    const Link* waiter = nullptr;
    for (const Link& link : path.chain(segment)) {
      if (link.role == Role::caused_by || !traits.is_owned(link.stack)) continue;
      const bool is_waiters_own =
          waiter == nullptr
              ? is_critical && !is_await(link)
              : link.evidence != Evidence::recorded && waiter->kind != Kind::lock &&
                    traits.passes_through(link.stack, traits.best_owned_function(waiter->stack));
      if (!is_waiters_own) {
        const bool is_call = link.evidence == Evidence::recorded;
        keyed.push_back({{is_call ? traits.best_owned_function(link.stack) : FunctionId::none,
                          is_call ? ActorId::none : segment.actor,
                          is_outsider_[static_cast<std::size_t>(&link - path.links.data())]},
                         &link});
      }
      waiter = &link;
    }
    return keyed;
  }

  // Only a call that ends some chain gets a row. Middleware that just passes an await on does not.
  std::map<RowKey, std::uint32_t> rows_for(const Path& path, bool is_critical) {
    struct Use {
      RowKey key;
      Nanos time = 0;
      bool waits = false;
    };
    std::vector<Use> uses;
    std::map<RowKey, std::size_t> places;
    for (const Segment& segment : path.segments) {
      const Kind kind = kind_of(path.chain(segment));
      const auto keyed = keyed_links(path, segment, is_critical);
      if (keyed.empty()) continue;
      const RowKey key = keyed.back().first;
      const auto [place, is_new] = places.try_emplace(key, uses.size());
      if (is_new) uses.push_back({key});
      uses[place->second].time += segment.duration();
      uses[place->second].waits |= !key.is_outsider && (kind == Kind::sleep || kind == Kind::network);
    }
    std::map<RowKey, std::uint32_t> rows;
    for (const Use& use : uses) {
      if (!use.waits && use.time < (end_ - start_) / kRowDivisor) continue;
      if (const auto row = free_row(use.key, path.segments.front().start, path.segments.back().end))
        rows[use.key] = *row;
    }
    return rows;
  }

  std::optional<std::uint32_t> free_row(RowKey key, Nanos from, Nanos until) {
    const auto overlaps = [&](const RequestTimeline::Interval& interval) {
      return interval.start < until && interval.end > from;
    };
    std::uint32_t row = 1;
    for (; row < timeline_.actors.size(); ++row) {
      if (keys_[row] == key && std::ranges::none_of(timeline_.actors[row].intervals, overlaps)) return row;
    }
    if (row == RequestTimeline::kMaxActors) {
      ++timeline_.actors_left_out;
      return std::nullopt;
    }
    timeline_.actors.push_back(
        {key.is_outsider ? RequestTimeline::Part::outsider : RequestTimeline::Part::child});
    keys_.push_back(key);
    return row;
  }

  void add_interval(std::uint32_t row, RequestTimeline::Interval interval) {
    interval.wait_on = history_.traits.of(interval.stack).signs.wait_on(interval.kind);
    timeline_.actors[row].intervals.push_back(interval);
  }

  void enter(std::uint32_t row, std::uint32_t waiter, const std::vector<std::uint32_t>& before, Nanos time) {
    RequestTimeline::Actor& actor = timeline_.actors[row];
    if (actor.part != RequestTimeline::Part::child || std::ranges::count(before, row) > 0) return;
    if (actor.intervals.empty() && waiter < row) actor.parent = waiter;
    timeline_.arrows.push_back({RequestTimeline::Arrow::Type::started, waiter, row, time});
  }

  // Draws the wake-up arrows. A call beside the critical path ends without waking the request, so it gets no
  // arrow to the request's row.
  void leave(const std::vector<std::uint32_t>& before, const std::vector<std::uint32_t>& after, Nanos time,
             bool is_critical) {
    for (std::size_t depth = is_critical ? 1 : 2; depth < before.size(); ++depth) {
      if (std::ranges::count(after, before[depth]) == 0)
        timeline_.arrows.push_back(
            {RequestTimeline::Arrow::Type::woke, before[depth], before[depth - 1], time});
    }
  }

  History& history_;
  Nanos start_;
  Nanos end_;
  std::uint64_t activity_;
  RequestTimeline timeline_;
  std::vector<bool> is_outsider_;  // By link of the strand that is being added.
  std::vector<RowKey> keys_;       // By row.
  std::map<ActorId, std::vector<std::pair<Nanos, Nanos>>> drawn_;  // By thread.
};

// Adds the work items that the request's own code queued. Each lasts until its thread takes another.
std::size_t add_work_items(CallGatherer& gatherer, History& history, const RequestSteps& request) {
  const StepLog& steps = history.steps;
  const Step& stop = *steps.find(request.stop);
  const std::size_t last = index_of(request.stop);
  const std::size_t first = std::max(index_of(request.start), last - std::min(last, kMaxStepsForWorkItems));
  std::map<ThreadId, const Step*> running;  // By thread.
  for (std::size_t index = first; index < last; ++index) {
    const Step* step = steps.find(id_at<StepId>(index));
    if (step == nullptr || step->type != StepType::dequeue) continue;
    if (const auto ended = running.extract(step->thread)) gatherer.add_work_item(*ended.mapped(), step->time);
    const Step* enqueue = steps.find(step->from);
    if (enqueue != nullptr && enqueue->activity == stop.activity && stop.activity != 0 &&
        history.traits.is_owned(enqueue->stack) && !history.traits.of(enqueue->stack).releases_semaphore) {
      running[step->thread] = step;
    }
  }
  for (const auto& each : running) gatherer.add_work_item(*each.second, stop.time);
  return last - first;
}

// `path` must be the last one that `walked_by` has walked.
RequestTimeline gather_timeline(History& history, const RequestSteps& request, const Path& path,
                                const PathWalker& walked_by) {
  CallGatherer gatherer(history, request.arrived, *history.steps.find(request.stop));
  gatherer.add_strand(path, &walked_by, true);

  // From the last to the first, so that a call's own awaits are walked as part of its caller's.
  boost::unordered_flat_set<StepId> walked(walked_by.resumed_on_path().begin(),
                                           walked_by.resumed_on_path().end());
  Warnings unheeded;
  PathWalker walker(history, unheeded);
  std::uint64_t searched = 0;
  StepId id = request.last_resumed;
  for (int awaits = 0; awaits < kMaxAwaitsBeside && history.steps.find(id) != nullptr;) {
    const Step& end = *history.steps.find(id);
    const Step* begin = history.steps.find(end.from);
    if (begin != nullptr && !walked.contains(id)) {
      const Path& beside = walker.walk_await(id, std::max(begin->time, request.arrived));
      gatherer.add_strand(beside, &walker, false);
      walked.insert(walker.resumed_on_path().begin(), walker.resumed_on_path().end());
      searched += beside.links.size();
      ++awaits;
    }
    id = id_at<StepId>(end.detail);
  }
  searched += add_work_items(gatherer, history, request);
  RequestTimeline timeline = gatherer.finish();
  timeline.is_simplified = history.steps.find(id) != nullptr;
  timeline.records_searched = searched + path.links.size();
  return timeline;
}

}  // namespace

void offer_and_walk(const Request& request, const RequestSteps& steps, History& history, PathWalker& walker,
                    RequestSink& sink) {
  if (!(request.began_earlier ? sink.offer_partial(request) : sink.offer(request))) return;
  const Path& path = walker.walk(steps, request.end);
  if (RequestTimeline* timeline = sink.wanted_timeline())
    *timeline = gather_timeline(history, steps, path, walker);
  sink.take(request, path, {});
}

}  // namespace longpole::dotnet
