#include "runtimes/go/timeline.h"

namespace longpole::go {

void Timeline::describe(Goroutine& goroutine, Nanos epoch, StackId stack) const {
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

void Timeline::switch_to(Goroutine& self, Nanos now, Goroutine& next) {
  call(self, now, self.last_call);  // The event has no stack.
  suspend(self, Kind::channel, self.last_call);
  wake(next, now, &self);
  next.kind = Kind::running;
}

void Timeline::begin_assist(Goroutine& goroutine, Nanos now, StackId stack) {
  if (goroutine.is_assisting) return;
  if (goroutine.kind == Kind::running) catch_at(goroutine, now, stack);
  goroutine.is_assisting = true;
  goroutine.assist_stack = stack;
}

void Timeline::end_assist(Goroutine& self, Nanos now) {
  if (!self.is_assisting) return;
  history_.cpu.note(close(self, now, self.assist_stack));
  self.is_assisting = false;
  self.caught = self.assist_stack;
}

// Only the last Done wakes the waiter. The others leave no event but their goroutines' exits.
void Timeline::limit_to_runner_up(Span& wait, const Goroutine& waiter) const {
  if (!traits_.of(wait.stack).is_wait_group) return;
  const double alone = static_cast<double>(wait.end - waiter.last_child_exit);
  wait.slack =
      static_cast<std::uint16_t>(alone / static_cast<double>(wait.end - wait.start) * Span::kFullSlack);
}

}  // namespace longpole::go
