// Finds the calls that took part in a request: those on its path, and the awaits that ran beside it.
#pragma once

#include "model/request_timeline.h"
#include "runtimes/dotnet/walk/path_walker.h"

namespace longpole::dotnet {

// `path` must be the last one that `walked_by` has walked.
RequestTimeline gather_timeline(History& history, const RequestSteps& request, const Path& path,
                                const PathWalker& walked_by);

}  // namespace longpole::dotnet
