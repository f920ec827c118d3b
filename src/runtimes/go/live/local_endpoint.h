// Finds the pprof pages of a Go process on this machine.
#pragma once

#include "host/process.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

// Asks only at the addresses that this process listens on. Throws Error.
PprofEndpoint find_pprof_endpoint(const Process& process, const HttpSettings& http);

}  // namespace longpole::go
