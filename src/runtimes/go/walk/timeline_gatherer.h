// Finds the goroutines that took part in a request: its own, those that it started, and those on its path.
#pragma once

#include "model/request.h"
#include "model/request_timeline.h"
#include "runtimes/go/walk/span_recorder.h"

namespace longpole::go {

// `last` is the latest span of the goroutine that ended the request.
RequestTimeline gather_timeline(const History& history, const StackTraitsTable& traits,
                                const Request& request, SpanPosition last, const Path& path);

}  // namespace longpole::go
