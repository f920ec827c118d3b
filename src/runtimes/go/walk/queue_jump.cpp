#include "runtimes/go/walk/queue_jump.h"

namespace longpole::go {
namespace {

constexpr int kMaxStepsBeforeQueue = 64;

}  // namespace

// A trace does not say which lock or channel a wait is on. The same stack is taken as proof. So is the same
// kind of queue, if the waker was not even at work yet when ours began to wait.
bool is_in_same_queue(const SpanLog& spans, const StackTraitsTable& traits, SpanPosition position,
                      StackId own_stack, Nanos floor) {
  const Span& wait = *spans.find(position);
  const StackTraits& own = traits.of(own_stack);
  const StackTraits& theirs = traits.of(wait.stack);
  if (own_stack == StackId::none || own.is_wait_group) return false;
  if (wait.stack == own_stack) return true;
  if (theirs.queue != own.queue && !(theirs.is_mutex && own.is_mutex)) return false;

  const Span* span = &wait;
  for (int steps = 0; steps < kMaxStepsBeforeQueue && span->start > floor; ++steps) {
    position = step_back(position, span->previous);
    span = spans.find(position);
    if (span == nullptr) return false;
    if (span->goroutine != wait.goroutine) return own.is_mutex || theirs.is_http2_stream;
    if (is_idle_connection(*span, traits)) return true;
    // An earlier wait of the same kind is more likely the shared one; this one may be
    // for a second, inner lock.
    if (span->has_waker() && traits.of(span->stack).queue == theirs.queue) return false;
  }
  return false;
}

}  // namespace longpole::go
