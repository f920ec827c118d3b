#pragma once

#include <cstddef>

#include "model/profile.h"
#include "output/json/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// A graph within either limit is whole.
struct FlameLimits {
  std::size_t max_bytes = 0;  // With the names of its functions.
  std::size_t max_nodes = 0;
};

// The fields of a flame graph. Of a larger one the narrowest frames are left out, until at most `max_nodes`
// remain. It then has `functions`, the heaviest functions' exact figures, so that a search does not miss
// those.
void write_flame(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks,
                 FlameLimits limits);

// The fields `top` and `blamed`: the first functions by their own value, and by that of the stacks blamed on
// them. And `magnitude`, of which their shares are, since the total of a change can be near zero.
void write_top_functions(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks);

}  // namespace longpole
