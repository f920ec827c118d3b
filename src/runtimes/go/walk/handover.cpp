#include "runtimes/go/walk/handover.h"

namespace longpole::go {
namespace {

constexpr int kMaxStepsUpstream = 256;

bool may_receive_work(const Span& span, const StackTraitsTable& traits) {
  const StackTraits& at = traits.of(span.stack);
  return span.has_waker() && span.kind != Kind::sleep && !at.is_mutex && !at.is_wait_group && !at.awaits_peer;
}

}  // namespace

bool is_handover(const SpanLog& spans, const StackTraitsTable& traits, SpanPosition position,
                 GoroutineId beginner, Nanos floor) {
  const Span* span = spans.find(position);
  const GoroutineId waiter = span->goroutine;
  if (waiter == beginner || !may_receive_work(*span, traits)) return false;
  for (int steps = 0; steps < kMaxStepsUpstream; ++steps) {
    position = step_back(position, may_receive_work(*span, traits) ? span->detail : span->previous);
    span = spans.find(position);
    if (span == nullptr || span->end < floor || span->goroutine == waiter) return false;
    if (span->goroutine == beginner) return true;
  }
  return false;
}

}  // namespace longpole::go
