#pragma once

#include <cstddef>
#include <span>

#include "analysis/report/endpoint_detail.h"
#include "output/json/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// Writes the field `requests`, with the most important first, for as long as they fit in `max_bytes`.
void write_timelines(Json& json, PageTables& tables, std::span<const EndpointDetail> details,
                     const StackTable& stacks, const RuntimeTraits& runtime, std::size_t max_bytes);

}  // namespace longpole
