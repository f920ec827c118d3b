#include "runtimes/dotnet/walk/path_builder.h"

#include <algorithm>

namespace longpole::dotnet {
namespace {

constexpr std::uint32_t kMaxWaitsInChain = 8;

}  // namespace

void PathBuilder::begin(Nanos end) {
  path_.segments.clear();
  path_.links.clear();
  activities_.clear();
  waits_.clear();
  scopes_.clear();
  after_pauses_ = history_.pauses.first_starting_from(end);
}

PathBuilder::Nesting PathBuilder::enter(Nesting outer, const Link& wait, std::uint64_t activity, Nanos start,
                                        Nanos end, Nanos slack) {
  if (outer.scope != kNone) scopes_[outer.scope].has_inner_wait = true;
  scopes_.push_back({start, end, slack, outer.scope});
  return {link_for(outer.link, wait, activity), static_cast<std::uint32_t>(scopes_.size() - 1)};
}

// Every async method on the way down awaits the next, so most waits would only repeat their neighbours.
std::uint32_t PathBuilder::link_for(std::uint32_t parent, const Link& link, std::uint64_t activity) {
  const StackTraitsTable& traits = history_.traits;
  if (parent != kNone) {
    const Owner callers = traits.owner_of(waits_[parent].link.stack);
    const bool is_full = waits_[parent].chain_length == kMaxWaitsInChain;
    // Where nobody's code waits, the framework's innermost wait says most.
    if (link.stack == StackId::none || (!traits.is_owned(link.stack) && callers >= Owner::dependency) ||
        (is_full && traits.owner_of(link.stack) < callers)) {
      return parent;
    }
    // A queue of waiters at one place is one link, so that a chain leads straight to the holder.
    for (std::uint32_t outer = parent; outer != kNone; outer = waits_[outer].parent) {
      if (waits_[outer].link == link && waits_[outer].activity != activity) return outer;
    }
    const Wait& caller = waits_[parent];
    const bool is_in_stack = caller.link.kind == Kind::channel && caller.activity == activity &&
                             traits.passes_through(link.stack, traits.best_owned_function(caller.link.stack));
    if (is_in_stack || !traits.is_owned(caller.link.stack) || is_full) {
      parent = caller.parent;
    }
  }
  waits_.push_back({link, activity, parent, parent == kNone ? 1 : waits_[parent].chain_length + 1});
  return static_cast<std::uint32_t>(waits_.size() - 1);
}

void PathBuilder::add(Nesting nesting, Stretch stretch) {
  const Nanos whole_end = stretch.end;
  for (; after_pauses_ != history_.pauses.list().begin() && after_pauses_[-1].end > stretch.start;
       --after_pauses_) {
    const GcPauses::Pause& pause = after_pauses_[-1];
    const bool held_it_up =
        stretch.is_ready || (!stretch.is_timed && whole_end <= pause.end + pause.aftermath());
    if (pause.start < stretch.end && held_it_up) {
      Stretch paused = stretch;
      paused.link = {.kind = Kind::gc_pause, .stack = stretch.link.stack};
      paused.culprit = {
          .role = Role::caused_by, .kind = Kind::gc_pause, .stack = pause.stack, .reason = pause.reason};
      const Nanos paused_from = std::max(stretch.start, pause.start);
      const Nanos paused_until = std::min(stretch.end, pause.end);
      append(nesting, paused_until, stretch.end, stretch);
      append(nesting, paused_from, paused_until, paused);
      stretch.end = paused_from;
    }
    if (pause.start < stretch.start) break;  // It reaches into the next stretch too.
  }
  append(nesting, stretch.start, stretch.end, stretch);
}

void PathBuilder::append(Nesting nesting, Nanos start, Nanos end, const Stretch& stretch) {
  if (end <= start) return;
  std::vector<Link>& links = path_.links;
  const std::size_t first = links.size();
  const Kind kind = stretch.link.kind;
  const bool is_own_link =
      stretch.link.stack != StackId::none || kind == Kind::running || kind == Kind::runnable;
  for (std::uint32_t wait = nesting.link; wait != kNone; wait = waits_[wait].parent) {
    if (is_own_link && !history_.traits.is_owned(waits_[wait].link.stack)) continue;
    links.push_back(waits_[wait].link);
    activities_.emplace_back(waits_[wait].activity);
  }
  std::reverse(activities_.begin() + static_cast<std::ptrdiff_t>(first), activities_.end());
  std::reverse(links.begin() + static_cast<std::ptrdiff_t>(first), links.end());
  if (is_own_link || links.size() == first) {
    links.push_back(stretch.link);
  } else if (kind != Kind::other || links.back().kind != Kind::lock) {
    links.back().kind = kind;
  }
  for (std::size_t index = first; index < links.size(); ++index) {
    links[index].role = index == first ? Role::request : Role::waited_for;
    links[index].wait_on = history_.traits.of(links[index].stack).wait_on(links[index].kind);
  }
  if (stretch.culprit) links.push_back(*stretch.culprit);
  if (kind == Kind::runnable && end - start >= kMillisecond) {
    if (const auto hog = history_.states.pool_hog(start, end))
      links.push_back(
          {.role = Role::caused_by, .kind = hog->kind, .evidence = Evidence::sampled, .stack = hog->stack});
  }

  const Segment segment{start,
                        end,
                        static_cast<std::uint32_t>(first),
                        static_cast<std::uint32_t>(links.size() - first),
                        nesting.scope,
                        as_actor(stretch.thread)};
  Segment* later = path_.segments.empty() ? nullptr : &path_.segments.back();
  if (later != nullptr && later->slack == segment.slack && later->actor == segment.actor &&
      std::ranges::equal(path_.chain(*later), path_.chain(segment))) {
    later->start = start;
    links.resize(first);
  } else {
    path_.segments.push_back(segment);
  }
  activities_.resize(links.size());
}

// No event marks a WhenAll. It is taken to be the innermost wait for other waits.
void PathBuilder::note_runner_up(Nanos time) {
  const auto scope = std::find_if(scopes_.rbegin(), scopes_.rend(), [time](const Scope& each) {
    return each.has_inner_wait && each.start < time && time < each.end;
  });
  if (scope != scopes_.rend()) scope->slack = std::min(scope->slack, scope->end - time);
}

const Path& PathBuilder::finish() {
  path_.slacks.assign(1, kForever);
  std::vector<std::uint32_t> entries;
  entries.reserve(scopes_.size());
  for (const Scope& scope : scopes_) {
    entries.push_back(scope.parent == kNone ? 0 : entries[scope.parent]);
    if (scope.slack >= path_.slacks[entries.back()]) continue;
    entries.back() = static_cast<std::uint32_t>(path_.slacks.size());
    path_.slacks.push_back(scope.slack);
  }
  for (Segment& segment : path_.segments) segment.slack = segment.slack == kNone ? 0 : entries[segment.slack];
  std::ranges::reverse(path_.segments);
  return path_;
}

}  // namespace longpole::dotnet
