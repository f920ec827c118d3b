// The page at /metrics. Users' dashboards depend on its names and labels, so keep them stable.
#pragma once

#include <span>
#include <string>

#include "recorder/target_status.h"

namespace longpole {

std::string metrics_text(std::span<TargetStatus* const> targets);

}  // namespace longpole
