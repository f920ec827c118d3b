#pragma once

#include <memory>

#include "model/ids.h"
#include "runtimes/target.h"

namespace longpole::dotnet {

std::unique_ptr<Target> target_with_id(ProcessId pid, const SourceOptions& source);
// The source is a program's name, or the absolute path of a socket or its folder. The process is looked for
// on each attach, so it is found again after a restart.
std::unique_ptr<Target> target_with_name(const SourceOptions& source);

}  // namespace longpole::dotnet
