// Bounds what a timeline draws. Each run of brief steps becomes one, in the state of its longest.
#pragma once

#include "model/request_timeline.h"

namespace longpole {

// Its intervals, arrows and pauses.
void thin_timeline(RequestTimeline& timeline, Nanos duration);
// A path, with its places in the scene.
void thin_path(Path& path, RequestTimeline& timeline, Nanos duration);

}  // namespace longpole
