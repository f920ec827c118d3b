// Decides how far back a wait is explained by its waker.
//
// As a rule only as far as the wait itself goes, from b to u. But if the waiter started the waker's work,
// at r, then that work was the longer branch all along, and the waiter's own work since r did not matter:
//
//     waiter   ───r──────b············u───
//                  ╲                 ╱
//     waker         ─────────────────
#pragma once

#include "base/time.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

// For the followable wait at `position`: r if there is one at or after `floor`, else b, but at least `floor`.
Nanos rejoin_time(const SpanLog& spans, SpanPosition position, Nanos floor);

}  // namespace longpole::go
