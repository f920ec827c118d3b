#pragma once

#include <cstddef>

#include "model/profile.h"
#include "output/json/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// A graph is written whole if it is within either limit.
struct FlameLimits {
  std::size_t max_bytes = 0;  // Includes the names of its functions.
  std::size_t max_nodes = 0;
};

// Writes the fields of a flame graph. If it is over the limits, the narrowest frames are left out until at
// most `max_nodes` remain. The field `functions` then gives the heaviest functions' exact figures, so that a
// search does not miss them.
void write_flame(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks,
                 FlameLimits limits);

// Writes `top` and `blamed`: the leading functions by their own value, and by the value of the stacks
// blamed on them. Also writes `magnitude`, the denominator for their shares, since the total of a
// change can be near zero.
void write_top_functions(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks);

}  // namespace longpole
