#pragma once

#include <span>

#include "analysis/report/findings.h"
#include "output/json/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// The field `report`, which is what the memory command prints, and those that add sentences and charts.
void write_page_memory(Json& json, PageTables& tables, const MemoryFindings& memory);

// The field `collections`, on the time axis of the requests. `shifts` has where each recording begins on it.
void write_collection_marks(Json& json, const MemoryDetail& detail, std::span<const Nanos> shifts);

}  // namespace longpole
