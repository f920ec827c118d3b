// When a lock holder or a pause releases many requests at once, they queue behind each other, for a CPU or
// for the same lock. Fixing the hold-up removes that queue too, so the queue is part of the same cause.
#pragma once

#include <span>
#include <vector>

#include "analysis/blame/suspects.h"

namespace longpole {

// Merges such queueing into the suspect that caused it, and leaves the others without chains. The suspects
// must be sorted, largest first.
void fold_backlog(std::vector<Suspect>& suspects, std::span<const WeightedRequest> tail,
                  const SuspectFinder& finder);

}  // namespace longpole
