// A trace says who ended a wait, but not who held what was waited for. These find that out where they differ.
#pragma once

#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

// An HTTP client's connection is given back by its reader, which then wakes the caller that had it:
//
//     ours      ───b··················u───
//                                    ╱
//     reader    ····(the network)···─────
//                                      ╲
//     holder    ────────b···············u───
//
// Returns that caller's span, for the reader's at `position`, or kNoSpan.
SpanPosition find_connection_holder(const SpanLog& spans, const StackTraitsTable& traits,
                                    SpanPosition position);

// Whether the code that let a blocked sender in was releasing a semaphore, with a receive that throws its
// value away. A queue's consumer can receive in the same way, but does so in the loop that its goroutine was
// started on.
bool releases_semaphore(StackId waker, const StackTraitsTable& traits);

// Whether a goroutine that went on to unlock a mutex at `release` was only waiting for its next round here.
// A mutex lets a newcomer pass its queue, so the last to unlock it may have held it for only a moment.
bool is_between_rounds(const Span& span, StackId release, const StackTraitsTable& traits);

}  // namespace longpole::go
