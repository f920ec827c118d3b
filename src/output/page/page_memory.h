#pragma once

#include <span>

#include "analysis/report/findings.h"
#include "output/json/json.h"
#include "output/page/page_tables.h"

namespace longpole {

// Writes `report`, which is what `memory --json` prints, and the fields that add sentences and charts.
void write_page_memory(Json& json, PageTables& tables, const MemoryFindings& memory);

// Writes `collections`, on the requests' time axis. `shifts` says where each recording begins on that axis.
void write_collection_marks(Json& json, const MemoryDetail& detail, std::span<const Nanos> shifts);

}  // namespace longpole
