// Finds the calls that took part in a request: those on its path, and the awaits that ran beside it.
#pragma once

#include <span>

#include "model/scene.h"
#include "runtimes/dotnet/path_walker.h"

namespace longpole::dotnet {

// `resumed_on_path` holds the await_ends that `path` went through.
Scene gather_scene(History& history, const RequestSteps& request, const Path& path,
                   std::span<const StepId> resumed_on_path);

}  // namespace longpole::dotnet
