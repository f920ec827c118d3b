#pragma once

#include <cstddef>
#include <span>

#include "analysis/endpoint_portrait.h"
#include "output/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// The field `requests`: those that matter most first, for as long as they fit in `max_bytes`.
void write_timelines(Json& json, PageTables& tables, std::span<const EndpointPortrait> portraits,
                     const StackTable& stacks, Runtime runtime, std::size_t max_bytes);

}  // namespace longpole
