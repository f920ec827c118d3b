// How much CPU another process uses, and how much it may.
#pragma once

#include <sched.h>

#include "base/time.h"
#include "host/process.h"

namespace longpole {

// The CPU time of all its threads since it started. Zero once it has exited.
Nanos cpu_time_of(const Process& process);
Nanos own_thread_cpu_time();

// The CPUs that it may run on. None once it has exited.
cpu_set_t cpus_allowed(const Process& process);
// Their number, or its container's quota if that is less.
double cores_allowed(const Process& process);

}  // namespace longpole
