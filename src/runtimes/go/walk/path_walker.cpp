#include "runtimes/go/walk/path_walker.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/hash.h"
#include "runtimes/go/walk/handover.h"
#include "runtimes/go/walk/holders.h"
#include "runtimes/go/walk/queue_jump.h"
#include "runtimes/go/walk/rejoin.h"

namespace longpole::go {
namespace {

// A limit on the gain that is this close to the wait's own length limits nothing.
constexpr Nanos kNotableSlack = 100 * kMicrosecond;
constexpr int kSpansOfALongAssist = 16;
constexpr std::size_t kMostLongAssists = 4096;

// A pool hands what is released straight to a waiter, so a holder that waited did so in the same queue.
bool is_same_pool(const Link& one, const Link& other) {
  return one.wait_on == other.wait_on && one.kind == Kind::channel && traits_of(one.wait_on).is_pool;
}

}  // namespace

const Path& PathWalker::walk(Trail trail, const Request& request) {
  builder_.begin(request.end);
  waits_.clear();
  chain_hashes_.clear();
  lost_history_ = hit_limit_ = false;
  beginner_ = trail.beginner;
  calls_.begin_path();

  explain(trail.last, request.start, request.end, {});

  // History is not kept for a request whose start was not seen, and one that is still open is told by its
  // end.
  if (!request.began_earlier && !request.is_unfinished) {
    if (lost_history_) warnings_.add(Warning::history_dropped);
    if (hit_limit_) warnings_.add(Warning::path_too_complex);
  }
  return builder_.finish();
}

// Adds segments that cover [floor, until], from the spans at and before `at`.
void PathWalker::explain(SpanPosition at, Nanos floor, Nanos until, const Context& context) {
  StackId next_stack = StackId::none;
  Nanos call_began = kForever;
  while (until > floor) {
    ++steps_taken_;
    const Span* span = history_.spans.find(at);
    if (span == nullptr || builder_.size() >= SegmentBuilder::kMaxSize) {
      lost_history_ |= span == nullptr && at != kNoSpan;
      hit_limit_ |= span != nullptr;
      add_unknown(floor, until, context);
      return;
    }
    Span assist;  // NOLINT(*-member-init): it is seldom needed, and this is hot.
    if (span->kind == Kind::gc_assist) span = &(assist = whole_assist(at, *span));
    if (context.wait != kNoWait && leaves_waker(at, *span, floor, until, context)) return;
    if (span->start < until) {
      const Link link = link_for(at, *span, until, next_stack, context);
      hit_limit_ |= span->has_waker() && context.depth == SegmentBuilder::kMaxDepth;
      if (beginner_ != GoroutineId::none && context.wait == kNoWait && span->end == until &&
          is_handover(history_.spans, traits_, at, beginner_, floor)) {
        at = step_back(at, span->detail);
        continue;
      }
      // The deadline at which its waiter gave up may have woken this goroutine too, so its
      // waker is not followed.
      const bool stays = context.has_timed_out && link.kind == Kind::network;
      const bool is_call = calls_.counts(at, *span);
      if (is_call) builder_.begin_call(span->stack);
      if (span->end <= call_began && awaits_answer(*span, traits_)) {
        call_began = start_of_call(history_.spans, traits_, at).value_or(call_began);
        if (call_began < span->end) builder_.note_outgoing(call_began, span->end);
      }
      if (span->has_waker() && span->end == until && context.depth < SegmentBuilder::kMaxDepth && !stays) {
        until = follow(at, *span, link, floor, context);
      } else {
        const Nanos start = std::max(span->start, floor);
        add_span(at, *span, link, start, until, context);
        until = start;
      }
      if (is_call) builder_.end_call();
    }
    if (span->stack != StackId::none) next_stack = span->stack;
    at = step_back(at, span->previous);
  }
}

// An assist that finishes a collection wakes every goroutine that waited for it, with a span for each, and
// then lies on the paths of as many requests. Returns `last`, extended back over the brief spans like it.
Span PathWalker::whole_assist(SpanPosition at, const Span& last) {
  const auto is_alike = [&](const Span* span) {
    return span != nullptr && span->kind == last.kind && span->goroutine == last.goroutine &&
           span->stack == last.stack && span->evidence == last.evidence && !span->has_waker() &&
           span->end - span->start < SpanStops::kShortestStopped;
  };
  if (!is_alike(&last)) return last;
  if (const auto known = long_assists_.find(at); known != long_assists_.end()) return known->second;
  Span whole = last;
  int count = 1;
  for (SpanPosition before = step_back(at, last.previous); is_alike(history_.spans.find(before)); ++count) {
    const Span& earlier = *history_.spans.find(before);
    before = step_back(before, earlier.previous);
    whole.start = earlier.start;
    whole.previous = distance_back(at, before);
  }
  if (count < kSpansOfALongAssist) return last;
  if (long_assists_.size() == kMostLongAssists) long_assists_.clear();
  return long_assists_[at] = whole;
}

// Where the waker's own history does not explain the wait, this explains the rest of it and returns true.
bool PathWalker::leaves_waker(SpanPosition at, const Span& span, Nanos floor, Nanos until,
                              const Context& context) {
  const WaitOn wait_on = waits_[context.wait].link.wait_on;
  const bool is_for_mutex = wait_on == WaitOn::mutex || wait_on == WaitOn::rw_lock;
  if (is_idle_connection(span, traits_) ||
      (is_for_mutex && is_between_rounds(span, context.release, traits_))) {
    add_unknown(floor, until, context);
    return true;
  }
  if (wait_on != WaitOn::http_pool || !traits_.of(span.stack).is_connection_reader ||
      context.depth >= SegmentBuilder::kMaxDepth)
    return false;
  const SpanPosition holder = find_connection_holder(history_.spans, traits_, at);
  if (holder == kNoSpan) return false;
  Context held = context;
  held.release = history_.spans.find(holder)->stack;
  ++held.depth;
  explain(holder, floor, until, held);
  return true;
}

// Explains a wait by its waker, and returns the time back to which it did.
Nanos PathWalker::follow(SpanPosition at, const Span& wait, const Link& link, Nanos floor,
                         const Context& outer) {
  Context context = outer;
  const bool jumped_queue =
      wait.start > floor && context.wait != kNoWait &&
      (is_same_pool(waits_[context.wait].link, link) ||
       is_in_same_queue(history_.spans, traits_, at, waits_[context.wait].link.stack, floor));
  const Nanos rejoin = jumped_queue ? floor : rejoin_time(history_.spans, at, floor);
  const auto slack =
      static_cast<Nanos>(static_cast<double>(wait.end - wait.start) * wait.slack / Span::kFullSlack);
  if (!jumped_queue && slack + kNotableSlack < wait.end - rejoin && slack < builder_.slack_of(context.scope))
    context.scope = builder_.open_scope(context.scope, rejoin, wait.end, slack);
  context.wait = enter_wait(link, wait.goroutine, context.wait);
  ++context.depth;
  context.has_timed_out |= wait.kind == Kind::sleep;
  if (link.waits_for_holder()) context.release = stack_of_waker(at, wait);
  explain(step_back(at, wait.detail), rejoin, wait.end, context);
  return rejoin;
}

// A queue of waiters at one place is one link, so that a chain leads straight to the holder.
PathWalker::Waits::Id PathWalker::enter_wait(const Link& link, GoroutineId goroutine, Waits::Id parent) {
  const Waits::Id same = waits_.find(parent, [&](const Waits::Wait& outer) {
    return (outer.link.stack == link.stack && outer.link.kind == link.kind) || is_same_pool(outer.link, link);
  });
  if (same != kNoWait) return same;
  if (parent != kNoWait && waits_.ends_full_chain(parent)) parent = waits_[parent].parent;
  std::uint64_t hash = hash_of_chain(parent);
  for (const std::uint64_t word : std::bit_cast<std::array<std::uint64_t, 4>>(link))
    hash = scramble(hash + word + 1);
  chain_hashes_.push_back(hash);
  return waits_.add(parent, link, goroutine);
}

StackId PathWalker::stack_of_waker(SpanPosition at, const Span& wait) const {
  const Span* waker = wait.has_waker() ? history_.spans.find(step_back(at, wait.detail)) : nullptr;
  return waker == nullptr ? StackId::none : waker->stack;
}

Link PathWalker::link_for(SpanPosition at, const Span& span, Nanos until, StackId next_stack,
                          const Context& context) const {
  Link link{context.wait == kNoWait ? Role::request : Role::waited_for, span.kind, span.evidence,
            WaitOn::unknown, span.stack};
  if (span.kind == Kind::running) link.before = id_at<StackId>(span.detail);

  // Parked since before the trace began. If it goes on to use a socket, that is what it waited for.
  if (span.kind == Kind::other && span.stack == StackId::none && !span.has_waker() &&
      traits_.of(next_stack).wait == Kind::network) {
    link.kind = Kind::network;
    link.stack = next_stack;
  }
  if (span.kind == Kind::other && traits_.of(link.stack).blocks_on_channel()) link.kind = Kind::channel;
  link.wait_on = traits_.of(link.stack).signs.wait_on(link.kind);
  link.is_for_shared_worker = span.kind == Kind::channel && span.has_waker() && !span.waker_is_younger;
  if (link.wait_on == WaitOn::channel && releases_semaphore(stack_of_waker(at, span), traits_))
    link.wait_on = WaitOn::semaphore;
  // The connection's reader has not woken this goroutine in time to be followed. Call it a network wait.
  const bool is_cut_short = context.has_timed_out || span.end > until || !span.has_waker();
  if (is_cut_short && span.kind == Kind::channel && traits_.of(span.stack).awaits_peer)
    link.kind = Kind::network;
  return link;
}

void PathWalker::add_span(SpanPosition at, const Span& span, const Link& link, Nanos start, Nanos end,
                          const Context& context) {
  using Paused = SegmentBuilder::Paused;
  // A goroutine that needs a CPU cannot work during a pause, so the pause is blamed for all of the overlap.
  const bool needs_cpu = is_on_cpu(span.kind) || span.kind == Kind::runnable;
  builder_.add(
      context.scope,
      {start, end, link, as_actor(span.goroutine), needs_cpu ? Paused::always : Paused::if_it_ends_soon_after,
       span.end, span.start, history_.span_stops.thread_of(at), history_.span_stops.missed_samples(span),
       hash_of_chain(context.wait) + index_of(context.release)},
      [&](const Link& last, std::vector<Link>& links) {
        write_waits(context, links);
        links.push_back(last);
        links.back().release = context.release;
      });
}

// Where a waker's history is missing or irrelevant, the time goes to the wait itself.
void PathWalker::add_unknown(Nanos start, Nanos end, const Context& context) {
  const bool is_in_wait = context.wait != kNoWait;
  const ActorId actor = is_in_wait ? as_actor(waits_[context.wait].waiter) : ActorId::none;
  builder_.add(context.scope, {start, end, {}, actor, SegmentBuilder::Paused::never},
               [&](const Link& unknown, std::vector<Link>& links) {
                 write_waits(context, links);
                 if (!is_in_wait) links.push_back(unknown);
               });
}

void PathWalker::write_waits(const Context& context, std::vector<Link>& links) const {
  waits_.for_each_in_chain(context.wait, [&](const Waits::Wait& wait) { links.push_back(wait.link); });
}

}  // namespace longpole::go
