// What counts as a request, for every command that finds them.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "queries/latency/latency_query.h"

namespace longpole {

// --requests and --handler. They write into `query`, which must outlive them.
std::vector<Option> request_options(LatencyQuery& query);
// --host and --host-pid.
std::vector<Option> host_options(HostOptions& host, LatencyQuery& query);
Option host_pid_option(HostOptions& host);

}  // namespace longpole
