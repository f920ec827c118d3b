#pragma once

#include "recording/input.h"
#include "runtimes/sinks.h"

namespace longpole::dotnet {

// Reads a .nettrace file or pipe for all the sinks at once. Throws Error if not even its header can be read.
Reading read_trace(Input& input, const Sinks& sinks);

}  // namespace longpole::dotnet
