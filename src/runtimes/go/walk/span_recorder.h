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
    self.computed += now - self.since;
    if (self.caught == StackId::none && self.computed < ComputationNamer::kLong) [[likely]] {
      Span& span = close_running(self, now, {stack, Evidence::next_event});
      if (stack == self.last_call) absorb_previous(span, self.last);
    } else {
      close_running(self, now, namer_.name({self.last_call, stack, self.caught, self.computed, hands_over}));
      // A walk learns from a waker's last span where it let go, and the span just closed may not say.
      if (hands_over) close_running(self, now, {stack, Evidence::next_event});
    }
    self.computed = 0;
    self.caught = StackId::none;
    self.last_call = stack;
  }

  // Like call(), but if the last span has only just closed, the little time since goes to the next span.
  LONGPOLE_INLINE void pass(Goroutine& self, Nanos now, StackId stack) {
    constexpr Nanos kBrief = 5 * kMicrosecond;
    if (now - self.since >= kBrief || self.computed != 0) call(self, now, stack);
    self.last_call = stack;
  }

  // A running goroutine is caught at `stack`, in the middle of its own work.
  void catch_at(Goroutine& self, Nanos now, StackId stack) {
    if (stack != StackId::none) self.caught = stack;
    self.computed += now - self.since;
    const bool is_caught = self.caught != StackId::none;
    close_running(
        self, now,
        {is_caught ? self.caught : self.last_call, is_caught ? Evidence::sampled : Evidence::next_event});
  }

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
    // A channel wait with no waker was ended by a timer. A goroutine that happens to poll the network or run
    // a timer does not count as a waker.
    if (kind == Kind::channel && waker == nullptr) waiter.kind = Kind::sleep;
    SpanPosition waker_span = can_follow && waker != nullptr ? waker->last : kNoSpan;
    bool waker_is_younger = waker != nullptr && waker->created_at > waiter.created_at;
    if (kind == Kind::channel && (waker == nullptr || waker->is_timer)) [[unlikely]] {
      if (const Goroutine* child = child_given_up_on(waiter)) {
        waker_span = note_state(*child, now);
        waker_is_younger = true;
        waiter.kind = Kind::sleep;
      }
    }

    Span& span = close(waiter, now, waiter.stack);
    if (!waiter.is_assisting) span.detail = distance_back(waiter.last, waker_span);
    span.waker_is_younger = waker_is_younger;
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
  LONGPOLE_INLINE Span& close(Goroutine& goroutine, Nanos now, StackId stack) {
    const SpanPosition position = history_.spans.next_position();
    Span& span = history_.spans.append();
    span.start = goroutine.since;
    span.end = now;
    span.goroutine = goroutine.id;
    span.previous = distance_back(position, goroutine.last);
    span.detail = 0;
    // A mark assist is gc_assist throughout, blocked or not: the goroutine cannot do its own work meanwhile.
    span.stack = goroutine.is_assisting ? goroutine.assist_stack : stack;
    span.kind = goroutine.is_assisting ? Kind::gc_assist : goroutine.kind;
    span.evidence = Evidence::recorded;
    span.slack = Span::kFullSlack;
    span.waker_is_younger = false;
    history_.span_stops.note(span, position);
    goroutine.since = now;
    goroutine.last = position;
    return span;
  }

  LONGPOLE_INLINE Span& close_running(Goroutine& self, Nanos now, ComputationNamer::Name name) {
    Span& span = close(self, now, name.stack);
    if (span.kind == Kind::running) [[likely]] {
      span.evidence = name.evidence;
      span.detail = static_cast<std::uint32_t>(name.before);
    }
    // A goroutine that the host had stopped kept no other from a CPU.
    if (span.end - span.start < Stops::kSurelyUnsampled || !history_.span_stops.missed_samples(span))
      history_.cpu.note(span);
    return span;
  }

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
