// When a lock's holder or a pause lets go of many requests at once, they queue behind each other, for a CPU
// or for the same lock. That wait goes when the hold-up does, so it is part of that cause and not a second
// one.
#pragma once

#include <span>
#include <vector>

#include "analysis/blame/suspects.h"

namespace longpole {

// Moves such waits into the suspect that left them. They stay sorted, largest first.
void fold_backlog(std::vector<Suspect>& suspects, std::span<const WeightedRequest> tail,
                  const SuspectFinder& finder);

}  // namespace longpole
