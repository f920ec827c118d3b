// Finds the goroutines that took part in a request: its own, those that it started, and those on its path.
#pragma once

#include "model/request.h"
#include "model/scene.h"
#include "runtimes/go/timeline.h"

namespace longpole::go {

// `last` is the latest span of the goroutine that ended the request.
Scene gather_scene(const History& history, const Request& request, SpanPosition last, const Path& path);

}  // namespace longpole::go
