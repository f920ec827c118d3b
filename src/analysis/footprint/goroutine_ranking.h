#pragma once

#include <span>

#include "analysis/memory/memory_report.h"
#include "model/footprint/process_evidence.h"

namespace longpole {

// Fills in the report's `goroutines`, those that grow first, and the counts that the dumps hold. The dumps
// are of one process, oldest first.
void rank_goroutines(MemoryReport& report, std::span<const GoroutineDump> dumps, StackTable& stacks);

}  // namespace longpole
