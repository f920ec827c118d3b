// Finds the calls that took part in a request: those on its path, and the awaits that ran beside it.
#pragma once

#include "model/scene.h"
#include "runtimes/dotnet/path_walker.h"

namespace longpole::dotnet {

// `path` is the last that `walked_by` has walked.
Scene gather_scene(History& history, const RequestSteps& request, const Path& path,
                   const PathWalker& walked_by);

}  // namespace longpole::dotnet
