#pragma once

#include <memory>

#include "model/ids.h"
#include "runtimes/target.h"

namespace longpole::dotnet {

// Without a `pid`, the source is a process's name, or the absolute path of a socket or of its folder. The
// process is looked for on each attach, so it is found again after a restart.
std::unique_ptr<Target> make_target(std::optional<ProcessId> pid, const SourceOptions& source);

}  // namespace longpole::dotnet
