#pragma once

#include <cstddef>

#include "model/profile.h"
#include "output/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// The fields of a flame graph. Its narrowest frames are left out, until at most `max_nodes` remain.
void write_flame(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks,
                 std::size_t max_nodes);

// The fields `top` and `blamed`: the first functions by their own value, and by that of the stacks blamed on
// them.
void write_top_functions(Json& json, PageTables& tables, const Profile& profile, const StackTable& stacks);

}  // namespace longpole
