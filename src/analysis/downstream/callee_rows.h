#pragma once

#include <span>

#include "model/request_timeline.h"

namespace longpole {

// Adds rows under each call for the callee's request and for what that waited for, and puts the path's
// segments on them. `sources` has each segment's index in the path that the timeline was made for.
void add_callee_rows(RequestTimeline& timeline, const Path& path, std::span<const std::size_t> sources,
                     const StackTable& stacks);

}  // namespace longpole
