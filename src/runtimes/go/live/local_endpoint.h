// Finds the pprof pages of a Go process on this machine, and the process behind such pages.
#pragma once

#include <optional>

#include "base/warnings.h"
#include "host/process.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

// Asks only at the addresses that this process listens on. Throws Error.
PprofEndpoint find_pprof_endpoint(const Process& process, const HttpSettings& http);

// Nothing for a service on another machine. For one that listens here but cannot be seen, a warning says so.
std::optional<Process> find_process_behind(const PprofEndpoint& endpoint, Warnings& warnings);

}  // namespace longpole::go
