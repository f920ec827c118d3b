// Decides when time that the host took belongs to another cause.
#pragma once

#include <vector>

#include "analysis/blame/suspects.h"

namespace longpole {

// A busy host makes a long computation longer still, but without the computation that time would not be lost.
// So the stops that strike in one are moved to its suspect.
void fold_stretching(std::vector<ChainExcess>& stops, std::vector<Suspect>& suspects,
                     const ChainTable& chains, const SuspectFinder& finder);

// A quota's rhythm shows only after some stops, and until then they have no reason.
void fold_unexplained_stops(std::vector<Suspect>& suspects);

}  // namespace longpole
