#include "runtimes/go/walk/path_walker.h"

#include <algorithm>

#include "runtimes/go/walk/handover.h"
#include "runtimes/go/walk/queue_jump.h"
#include "runtimes/go/walk/rejoin.h"

namespace longpole::go {
namespace {

// Each waiter in a lock's queue is one level, so this must exceed a service's connections.
constexpr int kMaxDepth = 2000;
constexpr std::size_t kMaxSegments = 100'000;
constexpr std::uint32_t kMaxWaitsInChain = 8;

constexpr Nanos kLongRunnable = kMillisecond;
constexpr Nanos kNotableSlack = 100 * kMicrosecond;

}  // namespace

const Path& PathWalker::walk(Trail trail, Nanos start, Nanos end) {
  path_.segments.clear();
  path_.links.clear();
  path_.slacks.assign(1, kForever);
  waits_.clear();
  pauses_.assign(history_.pauses.first_ending_after(start), history_.pauses.list().end());
  lost_history_ = hit_limit_ = false;
  beginner_ = trail.beginner;

  explain(trail.last, start, end, {});

  std::ranges::reverse(path_.segments);
  if (lost_history_) warnings_.add(Warning::history_dropped);
  if (hit_limit_) warnings_.add(Warning::path_too_complex);
  return path_;
}

// Tiles [floor, until] with the spans at and before `at`.
void PathWalker::explain(SpanPosition at, Nanos floor, Nanos until, const Context& context) {
  StackId next_stack = StackId::none;
  while (until > floor) {
    const Span* span = history_.spans.find(at);
    if (span == nullptr || path_.segments.size() >= kMaxSegments) {
      lost_history_ |= span == nullptr && at != kNoSpan;
      hit_limit_ |= span != nullptr;
      add_unknown(floor, until, context);
      return;
    }
    if (context.wait != kNoWait && is_idle_connection(*span, traits_)) {
      add_unknown(floor, until, context);
      return;
    }
    if (span->start < until) {
      const Link link = link_for(*span, next_stack, context);
      hit_limit_ |= span->has_waker() && context.depth == kMaxDepth;
      if (beginner_ != GoroutineId::none && context.wait == kNoWait && span->end == until &&
          is_handover(history_.spans, traits_, at, beginner_, floor)) {
        at = step_back(at, span->detail);
        continue;
      }
      // The deadline that its waiter gave up at may have woken it too.
      const bool stays = context.has_timed_out && link.kind == Kind::network;
      if (span->has_waker() && span->end == until && context.depth < kMaxDepth && !stays) {
        until = follow(at, *span, link, floor, context);
      } else {
        const Nanos start = std::max(span->start, floor);
        add_with_pauses(*span, link, start, until, context);
        until = start;
      }
    }
    if (span->stack != StackId::none) next_stack = span->stack;
    at = step_back(at, span->previous);
  }
}

// Returns how far back the waker explained.
Nanos PathWalker::follow(SpanPosition at, const Span& wait, const Link& link, Nanos floor,
                         const Context& outer) {
  Context context = outer;
  const bool jumped_queue =
      wait.start > floor && context.wait != kNoWait &&
      is_in_same_queue(history_.spans, traits_, at, waits_[context.wait].link.stack, floor);
  const Nanos rejoin = jumped_queue ? floor : rejoin_time(history_.spans, at, floor);
  const auto slack =
      static_cast<Nanos>(static_cast<double>(wait.end - wait.start) * wait.slack / Span::kFullSlack);
  if (!jumped_queue && slack + kNotableSlack < wait.end - rejoin && slack < path_.slacks[context.slack]) {
    context.slack = static_cast<std::uint32_t>(path_.slacks.size());
    path_.slacks.push_back(slack);
  }
  context.wait = enter_wait(link, wait.goroutine, context.wait);
  ++context.depth;
  context.has_timed_out |= wait.kind == Kind::sleep;
  explain(step_back(at, wait.detail), rejoin, wait.end, context);
  return rejoin;
}

// A queue of waiters at one place is one link, so that a chain leads straight to the holder.
std::uint32_t PathWalker::enter_wait(const Link& link, GoroutineId goroutine, std::uint32_t parent) {
  for (std::uint32_t outer = parent; outer != kNoWait; outer = waits_[outer].parent) {
    if (waits_[outer].link.stack == link.stack && waits_[outer].link.kind == link.kind) return outer;
  }
  if (parent != kNoWait && waits_[parent].chain_length == kMaxWaitsInChain) parent = waits_[parent].parent;
  waits_.push_back({link, goroutine, parent, parent == kNoWait ? 1 : waits_[parent].chain_length + 1});
  return static_cast<std::uint32_t>(waits_.size() - 1);
}

Link PathWalker::link_for(const Span& span, StackId next_stack, const Context& context) const {
  Link link{context.wait == kNoWait ? Role::request : Role::waited_for, span.kind, span.evidence,
            WaitOn::unknown, span.stack};
  if (span.kind == Kind::running) link.before = id_at<StackId>(span.detail);
  // No reader has woken it, so there is none to follow to the network.
  if (context.has_timed_out && span.kind == Kind::channel && traits_.of(span.stack).awaits_peer)
    link.kind = Kind::network;
  // Parked since before the trace began. If it goes on to use a socket, that is what it waited for.
  if (span.kind == Kind::other && span.stack == StackId::none && !span.has_waker() &&
      traits_.of(next_stack).wait == Kind::network) {
    link.kind = Kind::network;
    link.stack = next_stack;
  }
  link.wait_on = traits_.of(link.stack).wait_on(link.kind);
  return link;
}

void PathWalker::add_with_pauses(const Span& span, const Link& link, Nanos start, Nanos end,
                                 const Context& context) {
  const bool needs_cpu =
      span.kind == Kind::running || span.kind == Kind::runnable || span.kind == Kind::gc_assist;
  for (; !pauses_.empty() && pauses_.back().end > start; pauses_.pop_back()) {
    const Pauses::Pause& pause = pauses_.back();
    if (pause.start < end &&
        (needs_cpu ||
         span.end <= pause.end + std::clamp((pause.end - pause.start) / 4, kMillisecond, 5 * kMillisecond))) {
      const Nanos paused_from = std::max(start, pause.start);
      const Nanos paused_until = std::min(end, pause.end);
      add_unpaused(span, link, paused_until, end, context);
      add(paused_from, paused_until, span.goroutine, context,
          Link{.role = link.role, .kind = Kind::gc_pause, .stack = link.stack},
          Link{
              .role = Role::caused_by, .kind = Kind::gc_pause, .stack = pause.stack, .reason = pause.reason});
      end = paused_from;
    }
    if (pause.start < start) break;  // It reaches into the next segment too.
  }
  add_unpaused(span, link, start, end, context);
}

void PathWalker::add_unpaused(const Span& span, const Link& link, Nanos start, Nanos end,
                              const Context& context) {
  const bool is_starved = link.kind == Kind::runnable && end - start >= kLongRunnable;
  const StackId hog = is_starved ? history_.cpu.hog(start, end) : StackId::none;
  if (hog == StackId::none) {
    add(start, end, span.goroutine, context, link);
  } else {
    add(start, end, span.goroutine, context, link,
        Link{.role = Role::caused_by, .kind = Kind::running, .evidence = Evidence::sampled, .stack = hog});
  }
}

// Where a waker's history is missing or beside the point, the wait itself is still true.
void PathWalker::add_unknown(Nanos start, Nanos end, const Context& context) {
  if (context.wait == kNoWait) {
    add(start, end, GoroutineId::none, context, Link{});
  } else {
    add(start, end, waits_[context.wait].goroutine, context);
  }
}

template <class... Links>
void PathWalker::add(Nanos start, Nanos end, GoroutineId goroutine, const Context& context,
                     const Links&... last_links) {
  if (end <= start) return;
  const std::size_t first = path_.links.size();
  for (std::uint32_t wait = context.wait; wait != kNoWait; wait = waits_[wait].parent) {
    path_.links.push_back(waits_[wait].link);
  }
  std::reverse(path_.links.begin() + static_cast<std::ptrdiff_t>(first), path_.links.end());
  (path_.links.push_back(last_links), ...);
  if (!path_.segments.empty()) {
    Segment& later = path_.segments.back();
    if (later.slack == context.slack && later.actor == as_actor(goroutine) &&
        std::ranges::equal(path_.chain(later), Chain(path_.links).subspan(first))) {
      later.start = start;
      path_.links.resize(first);
      return;
    }
  }
  // Filled in place: a copy would have to wait for the stores that had just built it.
  Segment& segment = path_.segments.emplace_back();
  segment.start = start;
  segment.end = end;
  segment.first_link = static_cast<std::uint32_t>(first);
  segment.link_count = static_cast<std::uint32_t>(path_.links.size() - first);
  segment.slack = context.slack;
  segment.actor = as_actor(goroutine);
}

}  // namespace longpole::go
