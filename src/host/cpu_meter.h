// How much CPU another process uses, and how much it may.
#pragma once

#include "base/time.h"
#include "host/process.h"

namespace longpole {

// The CPU time of all its threads since it started. Zero once it has exited.
Nanos cpu_time_of(const Process& process);

// The CPUs that it may run on, or its container's quota if that is less.
double cores_allowed(const Process& process);

}  // namespace longpole
