// Turns the changes in goroutines' states into spans. Each call closes the open span and starts the next.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/inline.h"
#include "paths/overlays.h"
#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/computation_namer.h"
#include "runtimes/go/walk/cpu_usage.h"
#include "runtimes/go/walk/span_log.h"
#include "runtimes/go/walk/span_stops.h"
#include "runtimes/go/walk/traced_goroutine.h"

namespace longpole::go {

// What a walk looks at.
struct History {
  History(StackTable& stacks, const StackTraitsTable& traits, HostFeed host)
      : cpu(stacks, traits), stops(std::move(host), stacks, cpu) {}

  LONGPOLE_INLINE void note_event(Nanos time) {
    // The scheduler interrupts a goroutine that has run for 10 to 20 ms, and that is an event.
    if (stops.note_event(time)) stops.note_nothing_ran();
  }

  SpanLog spans;
  Pauses pauses;
  CpuUsage cpu;
  Stops stops;
  SpanStops span_stops{stops};
};

class SpanRecorder {
 public:
  using Goroutine = TracedGoroutine;

  SpanRecorder(StackTable& stacks, const StackTraitsTable& traits, HostFeed host)
      : history_(stacks, traits, std::move(host)), stacks_(stacks), traits_(traits), namer_(stacks, traits) {}

  History& history() { return history_; }

  // A running goroutine calls into the runtime at `stack`.
  LONGPOLE_INLINE void call(Goroutine& self, Nanos now, StackId stack, bool hands_over = false) {
    const Nanos computed = self.computed + now - self.since;
    if (computed >= ComputationNamer::kLong || self.caught != StackId::none || self.kind != Kind::running ||
        self.is_assisting) [[unlikely]]
      return call_with_care(self, now, stack, hands_over);
    // Nearly every span of running time is this brief, which rules out all that close() looks for.
    Span& span = log(self, now, {.stack = stack, .kind = Kind::running, .evidence = Evidence::next_event});
    history_.cpu.note(span);
    if (stack == self.last_call) absorb_previous(span, self.last);
    self.computed = 0;
    self.last_call = stack;
  }

  // Like call(), but if the last span has only just closed, the little time since goes to the next span.
  LONGPOLE_INLINE void pass(Goroutine& self, Nanos now, StackId stack) {
    constexpr Nanos kBrief = 5 * kMicrosecond;
    if (now - self.since >= kBrief || self.computed != 0) call(self, now, stack);
    self.last_call = stack;
  }

  // A running goroutine is caught at `stack`, in the middle of its own work.
  void catch_at(Goroutine& self, Nanos now, StackId stack);

  // Follows call() or catch_at().
  static void suspend(Goroutine& self, Kind kind, StackId stack) {
    self.kind = kind;
    self.stack = stack;
  }

  // Ends a span that nobody is to blame for: runnable, or in a system call.
  LONGPOLE_INLINE void resume(Goroutine& self, Nanos now, Kind next) {
    close(self, now, self.stack);
    self.kind = next;
  }

  // The waker, if there is one, has just had its call().
  LONGPOLE_INLINE void wake(Goroutine& waiter, Nanos now, const Goroutine* waker) {
    const Kind kind = waiter.kind;
    const bool can_follow = kind == Kind::lock || kind == Kind::channel || kind == Kind::other;
    const bool is_by_timer = kind == Kind::channel && (waker == nullptr || waker->is_timer);
    Span& span = is_by_timer ? close_timed_wait(waiter, now, waker)
                             : close_wait(waiter, now, can_follow && waker != nullptr ? waker->last : kNoSpan,
                                          waker != nullptr && waker->created_at > waiter.created_at);
    if (waiter.last_child_exit > span.start && kind == Kind::lock) limit_to_runner_up(span, waiter);
    if (can_follow && waker != nullptr) note_waker(waiter.stack, waker->last_call);
    if (kind == Kind::network) waiter.network_ready_at = now;
    waiter.woke_at = now;
    waiter.kind = Kind::runnable;
  }

  // The creator, if there is one, has just had its call().
  LONGPOLE_INLINE void create(Goroutine& child, Nanos now, Goroutine* creator, StackId entry, Kind kind) {
    if (creator != nullptr) {
      child.last = creator->last;
      child.creator_slot = creator;
      child.creator_id = creator->id;
      child.created_by = creator->last_call;
      child.elder = std::exchange(creator->youngest_child, &child);
      if (child.elder != nullptr) child.elder->younger = &child;
    } else if (kind == Kind::runnable) {
      // Only a timer starts a goroutine with no creator. The time before it existed is a wait for that timer.
      child.is_timer = true;
      child.since = 0;
      child.kind = Kind::sleep;
      close(child, now, StackId::none);
    }
    child.since = child.created_at = child.woke_at = now;
    child.stack = child.last_call = entry;
    child.kind = kind;
  }

  void exit(Goroutine& self, Nanos now) {
    if (Goroutine* creator = self.creator()) creator->last_child_exit = now;
    leave_family(self);
    // No wait leads back to its last span, but the span may explain why others waited for a CPU.
    if (self.kind == Kind::running) call(self, now, traits_.of(self.last_call).job);
  }

  // Unlinks a goroutine from its creator's children. Call it before the goroutine's slot is reused.
  static void leave_family(Goroutine& self) {
    if (self.elder != nullptr) self.elder->younger = self.younger;
    if (self.younger != nullptr) {
      self.younger->elder = self.elder;
    } else if (Goroutine* creator = self.creator()) {
      creator->youngest_child = self.elder;
    }
  }

  // The trace ends, with the goroutine still in its state.
  void cut(Goroutine& goroutine, Nanos now) {
    if (goroutine.kind == Kind::running) {
      catch_at(goroutine, now, StackId::none);
    } else {
      close(goroutine, now, goroutine.stack);
    }
  }

  // Where the latest wait at this stack was ended, if another goroutine ended it.
  [[nodiscard]] StackId last_waker_at(StackId wait) const {
    return index_of(wait) < last_wakers_.size() ? last_wakers_[index_of(wait)] : StackId::none;
  }

  // A status event can come at any time in a generation; the state itself began at `epoch`.
  void describe(Goroutine& goroutine, Nanos epoch, StackId stack) const;

  // A coroutine switch: `self` waits for `next` to hand control back.
  void switch_to(Goroutine& self, Nanos now, Goroutine& next);

  void begin_assist(Goroutine& goroutine, Nanos now, StackId stack);
  void end_assist(Goroutine& self, Nanos now);

 private:
  struct State {
    StackId stack{};
    Kind kind{};
    Evidence evidence = Evidence::recorded;
    bool waker_is_younger = false;
  };

  LONGPOLE_INLINE Span& log(Goroutine& goroutine, Nanos now, State state) {
    const SpanPosition position = history_.spans.next_position();
    Span& span = history_.spans.append();
    span = Span{.start = goroutine.since,
                .end = now,
                .goroutine = goroutine.id,
                .previous = distance_back(position, goroutine.last),
                .detail = 0,
                .stack = state.stack,
                .kind = state.kind,
                .evidence = state.evidence,
                .waker_is_younger = state.waker_is_younger,
                .slack = Span::kFullSlack};
    goroutine.since = now;
    goroutine.last = position;
    return span;
  }

  LONGPOLE_INLINE Span& close(Goroutine& goroutine, Nanos now, StackId stack, bool waker_is_younger = false) {
    const Nanos length = now - goroutine.since;
    Span& span =
        log(goroutine, now, {.stack = stack, .kind = goroutine.kind, .waker_is_younger = waker_is_younger});
    // A mark assist is gc_assist throughout, blocked or not: the goroutine cannot do its own work meanwhile.
    if (goroutine.is_assisting) [[unlikely]] {
      span.stack = goroutine.assist_stack;
      span.kind = Kind::gc_assist;
    }
    if (length >= SpanStops::kShortestStopped) [[unlikely]]
      history_.span_stops.note_long(span, goroutine.last);
    return span;
  }

  LONGPOLE_INLINE Span& close_wait(Goroutine& waiter, Nanos now, SpanPosition waker_span,
                                   bool waker_is_younger) {
    Span& span = close(waiter, now, waiter.stack, waker_is_younger);
    if (!waiter.is_assisting) span.detail = distance_back(waiter.last, waker_span);
    return span;
  }

  Span& close_timed_wait(Goroutine& waiter, Nanos now, const Goroutine* waker);
  void call_with_care(Goroutine& self, Nanos now, StackId stack, bool hands_over);
  void close_running(Goroutine& self, Nanos now, ComputationNamer::Name name);
  void absorb_previous(Span& span, SpanPosition position) const;

  LONGPOLE_INLINE void note_waker(StackId wait, StackId waker) {
    if (index_of(wait) >= last_wakers_.size()) [[unlikely]]
      last_wakers_.resize(stacks_.stack_count());
    last_wakers_[index_of(wait)] = waker;
  }

  void limit_to_runner_up(Span& wait, const Goroutine& waiter) const;
  [[nodiscard]] const Goroutine* child_given_up_on(const Goroutine& waiter) const;
  [[nodiscard]] bool is_ticking(const Goroutine& waiter) const;
  SpanPosition note_state(Goroutine copy, Nanos now);

  History history_;
  const StackTable& stacks_;
  const StackTraitsTable& traits_;
  ComputationNamer namer_;
  std::vector<StackId> last_wakers_;  // By the stack of the wait.
};

}  // namespace longpole::go
