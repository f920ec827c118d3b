// A task may begin on one goroutine and end on another. What the second did before it was given the task is
// no part of it, however short its wait for the task was:
//
//     beginner   ──begin────────────send
//                                       ╲
//     worker     (other jobs)····b·······u────end
#pragma once

#include <cstdint>

#include "runtimes/go/symbols/stack_traits.h"
#include "runtimes/go/walk/span_log.h"

namespace longpole::go {

// Whether the wait at `position` ended with work from `beginner`, directly or down a pipeline, since `floor`.
bool is_handover(const SpanLog& spans, const StackTraitsTable& traits, SpanPosition position,
                 GoroutineId beginner, Nanos floor);

}  // namespace longpole::go
