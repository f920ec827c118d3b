// What counts as a request, for every command that finds them.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "queries/latency/latency_query.h"

namespace longpole {

// --requests and --handler. They write into `query`, which must outlive them.
std::vector<Option> request_options(LatencyQuery& query);

// What a follow-up command must repeat of them, each flag after a space.
std::string request_flags(const LatencyQuery& query);

}  // namespace longpole
