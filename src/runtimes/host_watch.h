// Starts gathering the kernel's evidence of a target.
#pragma once

#include <memory>

#include "base/warnings.h"
#include "host/stops/host_monitor.h"
#include "runtimes/target.h"

namespace longpole {

// Null if the options forbid it, or the process cannot be seen from here. Throws Error if they name a process
// that does not exist.
std::shared_ptr<HostMonitor> watch_host(Target& target, const HostOptions& options, Warnings& warnings);

// The process behind a target, for the evidence of its memory. Throws like watch_host().
std::optional<Process> process_to_measure(Target& target, const HostOptions& options, Warnings& warnings);

// The monitor runs for as long as the feed is held.
HostFeed live_feed(std::shared_ptr<HostMonitor> monitor);

}  // namespace longpole
