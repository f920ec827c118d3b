// The page at /metrics. Its names and labels are a promise to users' dashboards.
#pragma once

#include <span>
#include <string>

#include "recorder/target_status.h"

namespace longpole {

std::string metrics_text(std::span<TargetStatus* const> targets);

}  // namespace longpole
