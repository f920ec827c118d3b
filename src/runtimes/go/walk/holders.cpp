#include "runtimes/go/walk/holders.h"

#include <algorithm>

#include "base/text.h"

namespace longpole::go {
namespace {

// The reader wakes its caller within microseconds, but other goroutines log spans meanwhile.
constexpr SpanPosition kMaxSpansToHolder = 2048;

}  // namespace

SpanPosition find_connection_holder(const SpanLog& spans, const StackTraitsTable& traits,
                                    SpanPosition position) {
  const GoroutineId reader = spans.find(position)->goroutine;
  const SpanPosition end = std::min(spans.next_position(), position + kMaxSpansToHolder);
  for (SpanPosition at = position; at < end; ++at) {
    const Span* span = spans.find(at);
    if (span == nullptr) break;
    if (span->goroutine == reader && span->kind == Kind::network && at != position) break;
    const SpanPosition waker = span->has_waker() ? step_back(at, span->detail) : kNoSpan;
    const Span* waking = waker == kNoSpan ? nullptr : spans.find(waker);
    if (waking == nullptr || (span->goroutine != reader && waking->goroutine != reader)) continue;
    // Whichever of the two comes second wakes the other.
    const bool woke_reader = span->goroutine == reader;
    const StackId stack = (woke_reader ? waking : span)->stack;
    const bool is_caller = traits.stacks().best_owner(stack) >= Owner::dependency &&
                           traits.of(stack).signs.channel != WaitOn::http_pool;
    if (is_caller) return woke_reader ? waker : at;
  }
  return kNoSpan;
}

bool releases_semaphore(StackId waker, const StackTraitsTable& traits) {
  const StackTraits& at = traits.of(waker);
  if (!at.is_plain_receive) return false;
  const StackTable& stacks = traits.stacks();
  const StackId receiver = stacks.best_owned_frame(waker);
  return at.handler != StackId::none || stacks.is_closure(receiver) ||
         stacks.function(receiver) != stacks.function(at.job);
}

bool is_between_rounds(const Span& span, StackId release, const StackTraitsTable& traits) {
  if (span.kind != Kind::sleep && span.kind != Kind::channel) return false;
  const StackTable& stacks = traits.stacks();
  const StackTraits& at = traits.of(span.stack);
  const StackId loop = stacks.best_owned_frame(span.stack);
  if (at.http != HttpStep::none || stacks.enclosing(loop) != stacks.enclosing(at.job) ||
      at.signs.channel != WaitOn::unknown)
    return false;
  const StackId unlocker = stacks.best_owned_frame(release);
  if (stacks.function(unlocker) == stacks.function(loop))
    return stacks.frame(loop).line > stacks.frame(unlocker).line;
  return stacks.enclosing(unlocker) != stacks.enclosing(loop) && !contains(stacks.name(unlocker), "nlock");
}

}  // namespace longpole::go
