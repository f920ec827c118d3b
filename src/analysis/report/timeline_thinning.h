// Limits how much a timeline draws. Each run of brief steps is merged into one, with the longest's state.
#pragma once

#include "model/request_timeline.h"

namespace longpole {

// Thins the timeline's intervals, arrows and pauses.
void thin_timeline(RequestTimeline& timeline, Nanos duration);
// Thins a path, and keeps the timeline's `places` in step with it.
void thin_path(Path& path, RequestTimeline& timeline, Nanos duration);

}  // namespace longpole
