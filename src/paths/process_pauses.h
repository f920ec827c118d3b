#pragma once

#include <vector>

#include "model/request.h"
#include "paths/stops.h"

namespace longpole {

// The runtime's pauses and the host's stops, up to this time, that are long enough to matter to a caller.
std::vector<ProcessPause> long_pauses(const Pauses& pauses, const Stops& stops, Nanos until);

}  // namespace longpole
