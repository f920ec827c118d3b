// Not every lock or pool serves its waiters in order. The goroutine that woke ours may have come later, and
// queued for the same thing. What it did before that is irrelevant; the holder H explains the whole wait:
//
//     ours      ───b·······················u───
//                                         ╱
//     waker     (idle)────────b······u────
//                                   ╱
//     H         ────────────────────
#pragma once

#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

// A listener, a connection or a server's worker that waits for its next request holds nothing.
inline bool is_idle_connection(const Span& span, const StackTraitsTable& traits) {
  return (span.kind == Kind::network || span.kind == Kind::channel) &&
         traits.of(span.stack).is_between_requests;
}

// Whether the waker's wait at `position` was in the same queue as ours, which has been at
// `own_stack` since `floor`.
bool is_in_same_queue(const SpanLog& spans, const StackTraitsTable& traits, SpanPosition position,
                      StackId own_stack, Nanos floor);

}  // namespace longpole::go
