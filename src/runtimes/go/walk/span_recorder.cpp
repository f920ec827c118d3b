#include "runtimes/go/walk/span_recorder.h"

namespace longpole::go {
namespace {

constexpr int kMaxChildrenExamined = 64;
constexpr int kMaxSpansInATick = 16;

}  // namespace

static_assert(ComputationNamer::kLong <= SpanStops::kShortestStopped);

void SpanRecorder::call_with_care(Goroutine& self, Nanos now, StackId stack, bool hands_over) {
  self.computed += now - self.since;
  if (self.caught == StackId::none && self.computed < ComputationNamer::kLong) {
    close_running(self, now, {stack, Evidence::next_event});
  } else {
    close_running(self, now, namer_.name({self.last_call, stack, self.caught, self.computed, hands_over}));
    // A walk learns from a waker's last span where it let go, and the span just closed may not say.
    if (hands_over) close_running(self, now, {stack, Evidence::next_event});
  }
  self.computed = 0;
  self.caught = StackId::none;
  self.last_call = stack;
}

void SpanRecorder::catch_at(Goroutine& self, Nanos now, StackId stack) {
  if (stack != StackId::none) self.caught = stack;
  self.computed += now - self.since;
  const bool is_caught = self.caught != StackId::none;
  close_running(
      self, now,
      {is_caught ? self.caught : self.last_call, is_caught ? Evidence::sampled : Evidence::next_event});
}

// A goroutine that happens to poll the network or run a timer does not count as a waker.
Span& SpanRecorder::close_timed_wait(Goroutine& waiter, Nanos now, const Goroutine* waker) {
  const Goroutine* child = child_given_up_on(waiter);
  if (child != nullptr || waker == nullptr) waiter.kind = Kind::sleep;
  if (child != nullptr) return close_wait(waiter, now, note_state(*child, now), true);
  if (waker == nullptr) return close_wait(waiter, now, kNoSpan, false);
  return close_wait(waiter, now, waker->last, waker->created_at > waiter.created_at);
}

void SpanRecorder::close_running(Goroutine& self, Nanos now, ComputationNamer::Name name) {
  Span& span = close(self, now, name.stack);
  if (span.kind == Kind::running) {
    span.evidence = name.evidence;
    span.detail = static_cast<std::uint32_t>(name.before);
  }
  // A goroutine that the host had stopped kept no other from a CPU.
  if (span.end - span.start < Stops::kSurelyUnsampled || !history_.span_stops.missed_samples(span))
    history_.cpu.note(span);
}

void SpanRecorder::describe(Goroutine& goroutine, Nanos epoch, StackId stack) const {
  if (goroutine.since == Goroutine::kUnseen) {
    goroutine.since = epoch;
    switch (goroutine.status) {
      case go_trace::GoStatus::running: goroutine.kind = Kind::running; break;
      case go_trace::GoStatus::runnable: goroutine.kind = Kind::runnable; break;
      case go_trace::GoStatus::syscall: goroutine.kind = Kind::syscall; break;
      case go_trace::GoStatus::waiting: goroutine.kind = Kind::other; break;
    }
  }
  // A stack may come only after a whole generation of waiting.
  if (goroutine.stack == StackId::none && stack != StackId::none) {
    goroutine.stack = goroutine.last_call = stack;
    if (goroutine.kind == Kind::other) goroutine.kind = traits_.of(stack).wait;
  }
}

void SpanRecorder::switch_to(Goroutine& self, Nanos now, Goroutine& next) {
  call(self, now, self.last_call);  // The event has no stack.
  suspend(self, Kind::channel, self.last_call);
  wake(next, now, &self);
  next.kind = Kind::running;
}

void SpanRecorder::begin_assist(Goroutine& goroutine, Nanos now, StackId stack) {
  if (goroutine.is_assisting) return;
  if (goroutine.kind == Kind::running) catch_at(goroutine, now, stack);
  goroutine.is_assisting = true;
  goroutine.assist_stack = stack;
}

void SpanRecorder::end_assist(Goroutine& self, Nanos now) {
  if (!self.is_assisting) return;
  history_.cpu.note(close(self, now, self.assist_stack));
  self.is_assisting = false;
  self.caught = self.assist_stack;
}

// A loop that wakes or starts thousands of goroutines lies on the path of each. So each of its spans covers
// the like one before it too, and a walk crosses the loop in one step.
void SpanRecorder::absorb_previous(Span& span, SpanPosition position) const {
  const SpanPosition before = step_back(position, span.previous);
  const Span* previous = history_.spans.find(before);
  if (previous == nullptr || previous->goroutine != span.goroutine || previous->kind != Kind::running ||
      previous->stack != span.stack || previous->evidence != span.evidence || previous->detail != span.detail)
    return;
  span.start = previous->start;
  span.previous = distance_back(position, step_back(before, previous->previous));
}

// Only the last Done wakes the waiter. The others leave no event but their goroutines' exits.
void SpanRecorder::limit_to_runner_up(Span& wait, const Goroutine& waiter) const {
  if (!traits_.of(wait.stack).is_wait_group) return;
  const double alone = static_cast<double>(wait.end - waiter.last_child_exit);
  wait.slack =
      static_cast<std::uint16_t>(alone / static_cast<double>(wait.end - wait.start) * Span::kFullSlack);
}

// A timer has ended a select. If the function that selects started a goroutine that has still not finished,
// the select is taken to have been waiting for that goroutine.
const TracedGoroutine* SpanRecorder::child_given_up_on(const Goroutine& waiter) const {
  if (waiter.youngest_child == nullptr || stacks_.name(waiter.stack) != "runtime.selectgo") return nullptr;
  const FunctionId selector = stacks_.function(stacks_.caller(waiter.stack));
  const Goroutine* child = waiter.youngest_child;
  for (int examined = 0; child != nullptr && examined < kMaxChildrenExamined; ++examined) {
    for (StackId frame = child->created_by; frame != StackId::none; frame = stacks_.caller(frame)) {
      if (stacks_.function(frame) == selector) return is_ticking(waiter) ? nullptr : child;
    }
    child = child->elder;
  }
  return nullptr;
}

// A loop that starts work on each tick does not wait for that work.
bool SpanRecorder::is_ticking(const Goroutine& waiter) const {
  SpanPosition at = waiter.last;
  for (int steps = 0; steps < kMaxSpansInATick; ++steps) {
    const Span* span = history_.spans.find(at);
    if (span == nullptr || span->goroutine != waiter.id) break;
    if (span->kind != Kind::running && span->kind != Kind::runnable)
      return span->kind == Kind::sleep && span->stack == waiter.stack;
    at = step_back(at, span->previous);
  }
  return false;
}

// Logs a goroutine's open span so far, on a branch that its own history does not pass through.
SpanPosition SpanRecorder::note_state(Goroutine copy, Nanos now) {
  if (copy.kind != Kind::running || copy.is_assisting) {
    close(copy, now, copy.stack);
  } else if (copy.caught != StackId::none) {
    close(copy, now, copy.caught).evidence = Evidence::sampled;
  } else {
    close(copy, now, copy.last_call).evidence = Evidence::next_event;
  }
  return copy.last;
}

}  // namespace longpole::go
