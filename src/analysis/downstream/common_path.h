#pragma once

#include <span>

#include "model/path.h"

namespace longpole {

// What all of these paths of a callee's did, laid out as the first has it. A chain keeps only as much time as
// it has in each of them, and the rest of the time has segments without links. If they have less than half of
// the first one's time in common, the result has no segments.
Path common_path(std::span<Path> paths, const StackTable& stacks);

}  // namespace longpole
